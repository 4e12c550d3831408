import Access
import LocationModel
import LocationProtocol

/// Who may have what, by docs/permissions.md. It shares no code with the service's policy.
struct Permissions {
    struct Grant: Equatable {
        var authorization: Authorization
        var isApproximate = false

        var isAuthorized: Bool { authorization == .authorizedAlways || authorization == .authorizedWhenInUse }
        var isExact: Bool { isAuthorized && !isApproximate }
        var isFull: Bool { isExact && authorization == .authorizedAlways }
    }

    /// The part that root sets through the socket.
    struct Decisions {
        var isEnabled = true
        var byUser: [UInt32: Grant] = [:]
    }

    static let people = [
        Principal(user: 0), Principal(user: 1001, groups: [50]), Principal(user: 1002, groups: [50, 60]),
        Principal(user: 1003),
    ]

    var decisions = Decisions()
    var group: UInt32? = 50
    var restricted: Set<UInt32> = []
    /// Those whom this process has seen connected as members. Of the others' groups it may or may not know.
    var knownMembers: Set<UInt32> = []

    func isMember(_ user: UInt32) -> Bool {
        Self.people.contains { $0.user == user && group.map($0.groups.contains) == true }
    }

    func grant(of user: UInt32) -> Grant {
        if user == 0 { return Grant(authorization: .authorizedAlways) }
        if restricted.contains(user) { return Grant(authorization: .restricted) }
        return decisions.byUser[user] ?? Grant(authorization: isMember(user) ? .authorizedAlways : .notDetermined)
    }

    /// Whether the user's stored regions are watched; nil if that depends on what the process knows.
    func watchesRegions(of user: UInt32) -> Bool? {
        guard grant(of: user).isFull else { return false }
        return user == 0 || decisions.byUser[user] != nil || knownMembers.contains(user) ? true : nil
    }

    func allows(_ topic: Topic, to user: UInt32) -> Bool {
        guard topic != .status else { return true }
        guard decisions.isEnabled else { return false }
        let grant = grant(of: user)
        return topic == .location
            ? grant.isAuthorized : topic == .visit || topic == .significantChange ? grant.isFull : grant.isExact
    }
}
