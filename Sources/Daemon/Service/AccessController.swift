import Access
import LocationModel
import LocationProtocol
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
        requests = AuthorizationRequests(store[StoredKeys.authorizationRequests] ?? [:])
    }

    func configure(group: UInt32?, restricted: Set<UInt32>) {
        (policy.group, policy.restricted) = (group, restricted)
        // Members that were stored without their groups are taken to be of the one that is configured now.
        guard let members = store[StoredKeys.membersOfUnknownGroup] else { return }
        for user in members { policy.memberGroups[user] = group.map { [$0] } ?? [] }
        store[StoredKeys.memberGroups] = policy.memberGroups
        store[StoredKeys.membersOfUnknownGroup] = nil
    }

    /// Whether this is news.
    @discardableResult
    func noteGroups(of principal: Principal) -> Bool {
        guard policy.noteGroups(of: principal) else { return false }
        store[StoredKeys.memberGroups] = policy.memberGroups
        return true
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

    func setEnabled(_ isEnabled: Bool) { policy.records.isEnabled = isEnabled }

    /// A denial must hold even while the disk fails, so a change applies before it is stored.
    func storeDecisions(then answer: @escaping (LocationError?) -> Void) {
        store.request(StoredKeys.access, toBe: policy.records) { failure in
            answer(
                failure.map {
                    LocationError(.regionMonitoringFailure, "the change holds only until locationd restarts: \($0)")
                })
        }
    }

    func entries(connected: [UInt32]) -> [AccessEntry] {
        policy.entries(requests: requests.byUser, connected: connected)
    }
}
