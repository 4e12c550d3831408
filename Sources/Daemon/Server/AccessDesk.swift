import EventLoop
import Glibc
import LocationModel
import LocationProtocol
import Storage

/// Keeps the permissions, and words the refusals.
final class AccessDesk {
    /// Anybody may ask, so what is kept of that, and how often it is written, is bounded.
    private static let mostWishes = 256
    private static let wishSpacing = 60.0

    private(set) var policy = AccessPolicy(daemonUser: geteuid())
    private let loop: EventLoop
    private let store: Store
    private var wishes: [UInt32: AccessWish]
    private var names: [UInt32: String] = [:]
    private lazy var wishPause = Timer(on: loop) { [unowned self] in storeWishes() }

    init(store: Store, on loop: EventLoop) {
        self.loop = loop
        self.store = store
        policy.records = store.value("access") ?? AccessRecords()
        policy.members = store.value("accessMembers") ?? []
        wishes = store.value("accessWishes") ?? [:]
    }

    var isEnabled: Bool { policy.records.isEnabled }

    func configure(group: UInt32?, restricted: Set<UInt32>) {
        (policy.group, policy.restricted, names) = (group, restricted, [:])
    }

    /// True if this is news.
    func noteMembership(of peer: Credentials) -> Bool {
        guard let group = policy.group, peer.groups.contains(group), policy.members.insert(peer.user).inserted else {
            return false
        }
        store.set("accessMembers", to: policy.members)
        return true
    }

    func note(_ wish: AccessWish, of user: UInt32) {
        guard wishes[user] != wish, wishes[user] != nil || wishes.count < Self.mostWishes else { return }
        let isFirst = wishes.updateValue(wish, forKey: user) == nil
        if isFirst || wishPause.deadline == nil {
            storeWishes()
            wishPause.start(after: Self.wishSpacing)
        }
    }

    func storeWishes() { store.set("accessWishes", to: wishes.isEmpty ? nil : wishes) }

    func decide(
        _ authorization: Authorization, isApproximate: Bool, for user: UInt32,
        then answer: @escaping (LocationError?) -> Void
    ) throws(LocationError) {
        guard !policy.isAdministrator(user) else {
            throw .invalid("\"user\" \(name(of: user)) is always authorized; `locationctl disable` stops everybody")
        }
        guard !policy.restricted.contains(user) else {
            throw LocationError(
                .denied,
                "\(name(of: user)) is restricted by locationd.conf; take the name out of [access] there, and reload")
        }
        let isApproximate = isApproximate && authorization != .denied
        policy.records.decisions[user] =
            authorization == .notDetermined ? nil : .init(authorization: authorization, isApproximate: isApproximate)
        if authorization == .notDetermined, wishes.removeValue(forKey: user) != nil { storeWishes() }
        commit(then: answer)
    }

    func setEnabled(_ isEnabled: Bool, then answer: @escaping (LocationError?) -> Void) {
        policy.records.isEnabled = isEnabled
        commit(then: answer)
    }

    /// Everybody who has been decided on, has asked, has come with the group, or is `connected`.
    func entries(connected: [Credentials]) -> [AccessEntry] {
        policy.members.union(policy.records.decisions.keys).union(wishes.keys).union(policy.restricted)
            .union(connected.map(\.user)).sorted()
            .map { user in
                let permission = policy.permission(ofUser: user)
                return AccessEntry(
                    user: user, authorization: permission.authorization, approximate: permission.isApproximate,
                    requested: wishes[user]?.level,
                    purpose: wishes[user]?.purpose)
            }
    }

    /// Why `connection` may not have `what`, and the command that cures it.
    func refusal(of what: String, to connection: Connection, code: LocationError.Code = .denied) -> LocationError {
        let (permission, user) = (connection.permission, name(of: connection.account.user))
        let cure = "`sudo locationctl access allow \(user)`"
        if permission.authorization == .restricted {
            return LocationError(
                .denied, "the user \(user) is restricted by [access] in locationd.conf; only a change there cures it")
        }
        guard permission.isAuthorized else {
            return LocationError(.denied, "the user \(user) may not see the location; run \(cure)")
        }
        guard isEnabled else {
            return LocationError(.denied, "location services are switched off; run `sudo locationctl enable`")
        }
        let limit = permission.isApproximate ? "only an approximate location" : "the location only while connected"
        return LocationError(code, "the user \(user) is allowed \(limit), and so not \(what); run \(cure)")
    }

    /// A refusal must hold even while the disk fails, so the change applies first.
    private func commit(then answer: @escaping (LocationError?) -> Void) {
        store.set("access", to: policy.records) { failure in
            answer(
                failure.map {
                    LocationError(.regionMonitoringFailure, "the change holds only until locationd restarts: \($0)")
                })
        }
    }

    private func name(of user: UInt32) -> String {
        if let known = names[user] { return known }
        if names.count > 1024 { names = [:] }
        let name = getpwuid(user).map { String(cString: $0.pointee.pw_name) } ?? String(user)
        names[user] = name
        return name
    }
}
