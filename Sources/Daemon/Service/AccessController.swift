import Access
import LocationModel
import LocationProtocol
import LocationSupport
import Scheduling
import Storage

/// Keeps `AccessPolicy` and the users' requests in the store.
final class AccessController {
    private(set) var policy: AccessPolicy
    private let runtime: any Runtime
    private let store: Store
    private var requests: AuthorizationRequests
    private lazy var requestsDue = Timer(on: runtime) { [unowned self] in storeRequests() }

    init(daemonUser: UInt32, store: Store, on runtime: any Runtime) {
        (self.store, self.runtime) = (store, runtime)
        policy = AccessPolicy(daemonUser: daemonUser)
        policy.records = store[StoredKeys.access] ?? AccessRecords()
        policy.memberGroups = store[StoredKeys.memberGroups] ?? [:]
        policy.unitUsers = store[StoredKeys.unitUsers] ?? [:]
        requests = AuthorizationRequests(store[StoredKeys.authorizationRequests] ?? [:])
    }

    func configure(_ settings: ServiceSettings) {
        let group = settings.authorizedGroup
        (policy.group, policy.restricted) = (group, settings.restrictedUsers)
        (policy.correctors, policy.delegates) = (settings.correctors, settings.delegates)
        policy.providers = settings.providers
        // Members that were stored without their groups are taken to be of the one that is configured now.
        guard let members = store[StoredKeys.membersOfUnknownGroup] else { return }
        for user in members { policy.memberGroups[user] = group.map { [$0] } ?? [] }
        store[StoredKeys.memberGroups] = policy.memberGroups
        store[StoredKeys.membersOfUnknownGroup] = nil
    }

    /// Remembers what is known of a user only while they are connected. Returns whether this is news.
    @discardableResult
    func note(_ principal: Principal) -> Bool {
        let (hasNewGroups, hasNewUnit) = (policy.noteGroups(of: principal), policy.noteUnit(of: principal))
        if hasNewGroups { store[StoredKeys.memberGroups] = policy.memberGroups }
        if hasNewUnit { store[StoredKeys.unitUsers] = policy.unitUsers }
        return hasNewGroups || hasNewUnit
    }

    func note(_ request: AuthorizationRequest, of user: UInt32) {
        let now = runtime.uptime
        guard let due = requests.note(request, of: user, now: now) else { return }
        if due <= now { storeRequests() } else { requestsDue.deadline = due }
    }

    func storeRequests() {
        store[StoredKeys.authorizationRequests] = requests.byUser.isEmpty ? nil : requests.byUser
        requests.noteWritten(now: runtime.uptime)
        requestsDue.cancel()
    }

    func decide(_ authorization: Authorization, isApproximate: Bool, for user: UInt32) throws(Refusal) {
        try policy.decide(authorization, isApproximate: isApproximate, for: user)
        guard authorization == .notDetermined else { return }
        requests.forget(user)
        storeRequests()
    }

    func decide(_ authorization: Authorization, isApproximate: Bool, forUnit unit: String) {
        policy.decide(authorization, isApproximate: isApproximate, forUnit: unit)
        store[StoredKeys.unitUsers] = policy.unitUsers
    }

    func setEnabled(_ isEnabled: Bool) { policy.records.isEnabled = isEnabled }

    /// A denial must hold even while the disk fails, so a change applies before it is stored.
    func storeDecisions(then answer: @escaping (LocationError?) -> Void) {
        store.request(StoredKeys.access, toBe: policy.records) { answer($0.map(LocationError.unstoredDecision)) }
    }

    func entries(connected: [UInt32]) -> [AccessEntry] {
        policy.entries(requests: requests.byUser, connected: connected)
    }
}

extension LocationError {
    static func unstoredDecision(_ failure: Failure) -> LocationError {
        LocationError(.regionMonitoringFailure, "the change holds only until locationd restarts: \(failure)")
    }
}
