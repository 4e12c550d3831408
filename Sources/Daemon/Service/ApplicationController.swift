import Access
import LocationModel
import LocationProtocol
import LocationSupport
import Scheduling
import Storage

/// Keeps `ApplicationRecords` in the store. Times of use change with every fix, so they are written seldom.
final class ApplicationController {
    /// Seconds until a new application is stored, and until a new time is.
    private static let newcomerDelay = 60.0
    private static let useDelay = 3600.0

    private(set) var records: ApplicationRecords
    private let runtime: any Runtime
    private let store: Store
    private lazy var due = Timer(on: runtime) { [unowned self] in storeIfChanged() }
    private var isChanged = false

    init(store: Store, on runtime: any Runtime) {
        (self.store, self.runtime) = (store, runtime)
        records = store[StoredKeys.applications] ?? ApplicationRecords()
    }

    func noteAsked(_ application: String, of user: UInt32) {
        let isNew = records.noteAsked(application, of: user, at: runtime.now.wall)
        storeLater(within: isNew ? Self.newcomerDelay : Self.useDelay)
    }

    func noteLocated(_ application: String, of user: UInt32) {
        records.noteLocated(application, of: user, at: runtime.now.wall)
        storeLater(within: Self.useDelay)
    }

    /// The change applies before it is stored.
    func decide(
        _ access: ApplicationAccess, on application: String, for user: UInt32,
        then answer: @escaping (LocationError?) -> Void
    ) throws(LocationError) {
        try records.decide(access, on: application, for: user)
        store.request(StoredKeys.applications, toBe: records) { answer($0.map(LocationError.unstoredDecision)) }
    }

    func storeIfChanged() {
        if isChanged { store[StoredKeys.applications] = records }
        isChanged = false
        due.cancel()
    }

    private func storeLater(within seconds: Double) {
        let latest = runtime.uptime + seconds
        (isChanged, due.deadline) = (true, min(due.deadline ?? latest, latest))
    }
}
