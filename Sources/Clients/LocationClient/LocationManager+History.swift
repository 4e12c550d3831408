import LocationModel
import LocationProtocol

extension LocationManager {
    /// The stored positions between two times, both included, oldest first. Nil is open.
    public func history(from: Timestamp? = nil, to: Timestamp? = nil) async throws -> [Location] {
        var all: [Location] = []
        try await readHistory(TimeSpan(from: from, to: to)) { all += $0 }
        return all
    }

    /// Erases them for good.
    public func eraseHistory(from: Timestamp?, to: Timestamp?) async throws {
        _ = try await send(.eraseHistory(TimeSpan(from: from, to: to)))
    }

    /// Only root may. Without `keepDays`, positions are kept for 30.
    public func setHistory(enabled: Bool, keepDays: Double? = nil) async throws {
        _ = try await send(.setHistory(isEnabled: enabled, keepDays: keepDays))
    }

    /// The positions, a page at a time.
    package func readHistory(_ span: TimeSpan, each: ([Location]) throws -> Void) async throws {
        struct Page: Decodable {
            let locations: [Location]
            let next: String?
        }
        var query = HistoryQuery(span)
        repeat {
            let page: Page = try await send(.getHistory(query)).decode()
            try each(page.locations)
            query.after = page.next.flatMap(HistoryCursor.init)
        } while query.after != nil
    }
}
