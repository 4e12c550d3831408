import Access
import Geofencing
import LocationModel
import LocationProtocol
import LocationSupport
import Monitoring
import Positioning
import Scheduling
import Storage

/// Joins `MonitoringEngine` and `BlindnessReporter` to the store and to the `region` topic.
final class RegionService {
    private(set) lazy var feed = JournalFeed(.region, store: store, on: runtime) { [unowned self] since in
        blindness.greeting(since: since, sourceProblem: service.sources.problem)
    }

    private(set) lazy var degradations = DegradationService(of: service, feed: feed, store: store, on: runtime)
    private(set) lazy var alarms = AlarmService(of: service, store: store, on: runtime)
    private(set) lazy var proximities = ProximityFeed(of: self)

    private unowned let service: LocationService
    private let runtime: any Runtime
    private let store: Store
    private var engine: MonitoringEngine
    private var blindness: BlindnessReporter
    private var effects: [MonitoringEngine.Effect] = []
    private var isOnDuty = false
    private var waitingForChange: [() -> Void] = []
    private lazy var blindTimer = Timer(on: runtime) { [unowned self] in reviewBlindness() }
    private lazy var sweeper = Timer(on: runtime) { [unowned self] in sweep() }

    init(of service: LocationService, store: Store, on runtime: any Runtime) {
        (self.service, self.store, self.runtime) = (service, store, runtime)
        engine = MonitoringEngine(
            catalog: store.takeCatalog(), rest: store[StoredKeys.rest],
            origin: store[StoredKeys.significantChangeOrigin],
            hiddenUsers: Set(store[StoredKeys.hiddenUsers] ?? []))
        blindness = BlindnessReporter(restoring: store[StoredKeys.blindness])
    }

    var catalog: RegionCatalog { engine.catalog }
    var hasWatchedRegions: Bool { engine.hasWatchedRegions }

    func configure(_ regions: [(Region, Boundary)]) {
        for write in engine.catalog.configure(regions) { store.record(.region(write)) }
    }

    func apply(_ policy: AccessPolicy) {
        engine.apply(policy, to: &effects)
        degradations.apply(policy)
        alarms.apply(policy)
        alarms.note(blindness: blindnessReason, for: blindness.duration(at: runtime.now.wall))
        act()
    }

    /// Whether anybody relies on regions being watched. It is called after each request and each callback.
    func setOnDuty(_ shouldBe: Bool) {
        if engine.catalog.hasChangedKeys {
            let keys = engine.catalog.takeChangedKeys()
            degradations.follow(keys)
            alarms.follow(keys)
            proximities.publishBlindness()
        }
        guard shouldBe != isOnDuty else { return }
        isOnDuty = shouldBe
        blindness.setWatching(isOnDuty, now: runtime.uptime)
        degradations.setWatching(isOnDuty)
        reviewBlindness()
        blindnessChanged()
    }

    /// Why no region can be watched; nil if they can.
    var blindnessReason: String? {
        service.access.policy.records.isEnabled ? blindness.reason : "location services are switched off"
    }

    /// Why this one cannot.
    func blindnessReason(of slot: Int) -> String? {
        blindnessReason ?? engine.catalog.key(of: slot).flatMap(degradations.reason)
    }

    func proximity(of identifier: String, for session: Session) throws(LocationError) -> Proximity {
        let slot = try engine.catalog.slot(of: identifier, for: session.client)
        var proximity = engine.proximity(of: slot) ?? Proximity(identifier: identifier, state: .unknown)
        proximity.reason = blindnessReason(of: slot)
        proximity.blind = proximity.reason != nil
        return proximity
    }

    /// The fix with the accuracy that has been measured.
    func rated(_ fix: Fix) -> Fix { engine.rated(fix) }

    func sourcesStopped() { engine.interrupt() }

    /// An event comes before the `resumed` that it allows.
    func process(_ fix: Fix, now: Now) {
        // A vehicle's own access points would tell an alarm that all is well, wherever it is.
        if fix.origin == .estimate, fix.location.isFromSurroundings, alarms.isWatchingAny {
            return blindness.noteIgnoredEstimate()
        }
        degradations.note(fix, now: now)
        engine.process(fix, to: &effects)
        act()
        for slot in engine.starvedRegions {
            degradations.degrade(slot: slot, because: "the fix is too poor for it, and may lie far past its boundary")
        }
        if let change = blindness.note(fix, eventDue: engine.eventDue) { act(on: change) }
        blindTimer.deadline = blindness.deadline
        if engine.eventDue != nil { reviewBlindness() }
        alarms.note(fix)
        proximities.publish()
    }

    func reviewBlindness() {
        let change = blindness.review(
            now: runtime.now, sourceProblem: service.sources.problem, newestSequence: store.newestQueuedSequence)
        blindTimer.follow(blindness.deadline)
        if let change { act(on: change) }
    }

    func noteAnnounced(_ event: JournalEvent, sequence: Int64?) { blindness.noteAnnounced(event, sequence: sequence) }

    /// Replies once the change is on disk.
    func change(
        for session: Session, _ address: ReplyAddress,
        _ begin: (inout RegionCatalog) throws(LocationError) -> RegionCatalog.PendingChange?
    ) throws(LocationError) {
        guard let change = try begin(&engine.catalog) else { return session.reply(.done, to: address) }
        session.unanswered += 1
        session.unstoredChanges += 1
        store.request(.region(change.write)) { [self] failure in
            engine.settle(change, isStored: failure == nil, under: service.access.policy, to: &effects)
            act()
            session.unanswered -= 1
            session.unstoredChanges -= 1
            let undone = if case .delete = change.write { "removed" } else { "added" }
            let error = failure.map { LocationError(.regionMonitoringFailure, "the region was not \(undone): \($0)") }
            session.reply(Reply(error), to: address)
            let waiting = waitingForChange
            waitingForChange = []
            for work in waiting { work() }
        }
    }

    /// Calls back when the next change has reached the disk, or failed to.
    func afterNextChange(_ work: @escaping () -> Void) { waitingForChange.append(work) }

    func endTransientRegions(of session: Session) {
        engine.catalog.endTransientRegions(of: session.client)
        sweep()
    }

    private func sweep() {
        engine.catalog.sweep()
        if engine.catalog.needsSweep { sweeper.start(after: 0) }
    }

    private func act(on change: BlindnessReporter.Change) {
        switch change {
        case .began(let began):
            store[StoredKeys.blindness] = began
            store.record(.append(JournalEntry(began.event)))
        case .ended:
            store[StoredKeys.blindness] = nil
            store.record(.append(JournalEntry(.resumed(runtime.now.wall))))
        case .confirmed:
            break
        }
        feed.advanceAll()
        blindnessChanged()
    }

    private func blindnessChanged() {
        alarms.note(blindness: blindnessReason, for: blindness.duration(at: runtime.now.wall))
        proximities.publishBlindness()
        service.statuses.publishChanges()
    }

    private func act() {
        guard !effects.isEmpty else { return }
        for effect in effects {
            switch effect {
            case .journal(let entry):
                store.record(.append(entry))
            case .write(let write):
                store.record(.region(write))
            case .alarmState(let key, let state):
                alarms.note(state, of: key)
            case .tell(let number, let event):
                if let session = service.sessions[number] { feed.tell(.region(event), to: session) }
            case .storeMotion(let rest, let origin):
                store[StoredKeys.rest] = rest
                store[StoredKeys.significantChangeOrigin] = origin
            case .storeHiddenUsers(let users):
                store[StoredKeys.hiddenUsers] = users.isEmpty ? nil : users.sorted()
            }
        }
        effects = []
    }
}
