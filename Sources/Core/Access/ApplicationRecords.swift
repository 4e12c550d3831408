import LocationModel
import LocationProtocol

/// Each user's applications: what the user has decided, and when they asked. This is stored.
///
/// An application chooses its own name, so what is kept is bounded. Decisions are never pushed out.
package struct ApplicationRecords: Sendable, Codable, Equatable {
    private struct Record: Codable, Equatable {
        var access = ApplicationAccess.allowed
        var lastAsked: Timestamp?
        var lastLocated: Timestamp?

        private enum CodingKeys: String, CodingKey {
            case access = "access"
            case lastAsked = "lastAsked"
            case lastLocated = "lastLocated"
        }
    }

    private var byUser: [UInt32: [String: Record]] = [:]

    private enum CodingKeys: String, CodingKey { case byUser = "byUser" }

    package init() {}

    package func access(of application: String, for user: UInt32) -> ApplicationAccess {
        byUser[user]?[application]?.access ?? .allowed
    }

    package func entries(of user: UInt32) -> [ApplicationEntry] {
        (byUser[user] ?? [:]).sorted { $0.key < $1.key }.map { name, record in
            ApplicationEntry(
                application: name, access: record.access, lastAsked: record.lastAsked, lastLocated: record.lastLocated)
        }
    }

    package mutating func decide(_ access: ApplicationAccess, on application: String, for user: UInt32)
        throws(LocationError)
    {
        guard makeRoom(for: application, of: user) else {
            throw LocationError(
                .limitExceeded,
                "one user may limit at most \(Limits.applicationsPerUser) applications; allow some again")
        }
        byUser[user]?[application]?.access = access
        // A name that was only mistyped leaves nothing behind.
        if byUser[user]?[application] == Record() { byUser[user]?[application] = nil }
    }

    /// Whether this is the first that is known of it.
    package mutating func noteAsked(_ application: String, of user: UInt32, at time: Timestamp) -> Bool {
        guard makeRoom(for: application, of: user) else { return false }
        defer { byUser[user]?[application]?.lastAsked = time }
        return byUser[user]?[application]?.lastAsked == nil
    }

    package mutating func noteLocated(_ application: String, of user: UInt32, at time: Timestamp) {
        byUser[user]?[application]?.lastLocated = time
    }

    private mutating func makeRoom(for application: String, of user: UInt32) -> Bool {
        guard byUser[user]?[application] == nil else { return true }
        if let known = byUser[user], known.count >= Limits.applicationsPerUser {
            let oldest = known.filter { $0.value.access == .allowed }
                .min { $0.value.lastAsked?.milliseconds ?? 0 < $1.value.lastAsked?.milliseconds ?? 0 }
            guard let oldest else { return false }
            byUser[user]?[oldest.key] = nil
        }
        byUser[user, default: [:]][application] = Record()
        return true
    }
}
