import LocationModel
import LocationProtocol

/// What a tracker's server has confirmed. This is stored.
package struct TrackerPlace: Codable, Equatable, Sendable {
    private struct Mark: Codable, Equatable {
        var sequence: Int64
        let journal: String?
        let runs: JournalRuns

        private enum CodingKeys: String, CodingKey {
            case sequence = "sequence"
            case journal = "journal"
            case runs = "runs"
        }

        init(_ place: JournalPlace) { (sequence, journal, runs) = (place.sequence, place.journal, place.runs) }
    }

    private static let leapInSeconds = 3600.0

    /// The newest point of the history at the first start. Nothing up to it is ever sent.
    package let before: Timestamp?
    package private(set) var position: Timestamp?
    /// The position before the last leap in time, in case that was to a wrong date.
    private var beforeLeap: Timestamp?
    package var announcedRegions: [String] = []
    private var region: Mark
    private var alarm: Mark

    private enum CodingKeys: String, CodingKey {
        case before = "before"
        case position = "position"
        case beforeLeap = "beforeLeap"
        case announcedRegions = "announcedRegions"
        case region = "region"
        case alarm = "alarm"
    }

    package init(journalEnd: JournalPlace, newestPoint: Timestamp?) {
        (before, region, alarm) = (newestPoint, Mark(journalEnd), Mark(journalEnd))
    }

    package var isValid: Bool { region.sequence >= 0 && alarm.sequence >= 0 }

    package subscript(topic: Topic) -> JournalPlace {
        let mark = topic == .alarm ? alarm : region
        return JournalPlace(sequence: mark.sequence, journal: mark.journal, runs: mark.runs)
    }

    /// Carries a topic's place over to the journal that the daemon has now, which may be new or restored.
    package mutating func locate(_ topic: Topic, before end: JournalPlace) {
        let mark = Mark(self[topic].located(before: end))
        if topic == .alarm { alarm = mark } else { region = mark }
    }

    /// Where the unsent points begin. A time long after the newest fix was of a wrong date, and so counts for nothing.
    func lastSent(newestFix: Timestamp) -> Timestamp? {
        let known = [position, beforeLeap, before].compactMap { $0 }
        return known.filter { $0 - newestFix <= Self.leapInSeconds }.max() ?? (before == nil ? nil : known.min())
    }

    package mutating func advance(past report: Report) {
        switch report {
        case .position(let fix):
            if let last = position, abs(fix.timestamp - last) > Self.leapInSeconds {
                let isReturn = fix.timestamp < last && beforeLeap.map { (fix.timestamp - $0) >= 0 } == true
                beforeLeap = isReturn ? nil : last
            }
            position = fix.timestamp
        case .event(let event):
            guard let sequence = event.sequence else { return }
            if event.topic == .alarm { alarm.sequence = sequence } else { region.sequence = sequence }
        case .snapshot: break
        }
    }
}

/// Finds the time of the history's newest point by halving, with queries for one point each.
package struct NewestPointSearch {
    package private(set) var newest: Timestamp?
    private var open = (
        from: Timestamp(milliseconds: .min).milliseconds, to: Timestamp(milliseconds: .max).milliseconds
    )

    package init() {}

    /// Nil once `newest` is known.
    package var query: HistoryQuery? {
        guard open.from <= open.to else { return nil }
        var query = HistoryQuery((try? TimeSpan(from: Timestamp(milliseconds: middle), to: nil)) ?? .always)
        query.limit = 1
        return query
    }

    package mutating func note(_ found: Timestamp?) {
        guard let found else {
            open.to = newest == nil ? .min : middle - 1
            return
        }
        (newest, open.from) = (found, max(found.milliseconds, middle) + 1)
    }

    /// The first query takes in everything, which settles an empty history at once.
    private var middle: Int64 { newest == nil ? open.from : open.from + (open.to - open.from) / 2 }
}
