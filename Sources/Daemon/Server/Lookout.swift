import EventLoop
import Geofencing
import LocationModel
import LocationProtocol
import LocationSupport
import Motion
import Positioning
import Storage

/// Turns fixes into the journaled events: crossings, visits, significant changes, and being blind to them.
final class Lookout {
    private struct Blindness: Codable {
        let reason: String
        let since: Timestamp
        /// The journal's newest sequence before it.
        let after: Int64?

        private enum CodingKeys: String, CodingKey {
            case reason = "reason"
            case since = "since"
            case after = "after"
        }
    }

    /// Why no fix comes.
    var sourceProblem: () -> String? = { nil }
    /// The regions of a user who has lost permission leave no trace in the journal.
    var isWatched: (Owner) -> Bool = { _ in true }
    private let loop: EventLoop
    private let store: Store
    private let regions: RegionBook
    private var estimator: MotionEstimator
    private var visits: VisitDetector
    private var changes: SignificantChangeDetector
    private var clock = ClockStepDetector()
    private var sight = BlindnessDetector()
    private var blindness: Blindness?
    /// Nil until subscribers have heard of `blindness`, and 0 if it has no known place in the journal.
    private var blindSequence: Int64?
    private lazy var timer = Timer(on: loop) { [unowned self] in goBlind() }

    init(store: Store, regions: RegionBook, on loop: EventLoop) {
        self.loop = loop
        self.store = store
        self.regions = regions
        visits = VisitDetector(rest: store.value("rest"))
        estimator = MotionEstimator(restingAt: visits.rest?.place)
        changes = SignificantChangeDetector(origin: store.value("significantChangeOrigin"))
        blindness = store.value("blindness")
        if let blindness {
            sight.restoreBlindness()
            blindSequence = blindness.after.map { $0 + 1 } ?? 0
        }
    }

    /// Whether anybody relies on regions being watched.
    var isOnDuty = false {
        didSet {
            guard isOnDuty != oldValue else { return }
            sight.setWatching(isOnDuty, now: .now)
            if isOnDuty { timer.deadline = sight.deadline } else { timer.cancel() }
        }
    }

    func process(_ fix: Fix, now: Now) {
        if isOnDuty { watchSight(fix) }
        if let shift = clock.shift(at: fix, now: now) { shiftTimes(by: shift) }
        guard let step = estimator.step(to: fix) else { return }
        for change in regions.monitor.process(step) { report(change) }
        let rest = visits.rest
        if let (visited, departure) = visits.process(step) {
            journal(.visit, Events.visit(visited, departure: departure))
        }
        let isSignificant = changes.isSignificant(step)
        if isSignificant { journal(.significantChange, Events.significantChange(fix.location)) }
        guard isSignificant || visits.rest != rest else { return }
        store.set("rest", to: visits.rest)
        store.set("significantChangeOrigin", to: changes.origin)
    }

    /// Tells a new subscriber that we are blind, unless the journal has just told it.
    func greet(_ connection: Connection, since: Int64?) {
        guard let blindness, let blindSequence, blindSequence <= since ?? .max else { return }
        connection.send(
            Events.monitoring(blindBecause: sourceProblem() ?? blindness.reason, at: blindness.since), as: .event)
    }

    func noteAnnounced(_ entry: JournalEntry, sequence: Int64?) {
        guard let blindness, entry.line == Events.monitoring(blindBecause: blindness.reason, at: blindness.since) else {
            return
        }
        blindSequence = sequence ?? 0
    }

    private func shiftTimes(by seconds: Double) {
        for (slot, memory) in regions.monitor.shiftTimes(by: seconds) {
            if case .stored(let row, _) = regions.keepers[slot] { store.record(.setMemory(row: row, memory)) }
        }
        visits.shiftTimes(by: seconds)
        store.set("rest", to: visits.rest)
    }

    private func report(_ change: RegionMonitor.Change) {
        let line = change.isWanted ? Events.line("region") { $0.members(of: change.event) } : nil
        switch regions.keepers[change.slot] {
        case .stored(let row, let owner):
            store.record(.setMemory(row: row, change.memory))
            if let line, isWatched(owner) { journal(.region, line, owner: owner) }
        case .connection(let connection):
            if let line, connection.topics.contains(.region) { connection.send(line, as: .event) }
        case nil:
            break
        }
    }

    private func watchSight(_ fix: Fix) {
        if sight.note(fix) { set(nil) }
        timer.deadline = sight.deadline
    }

    private func goBlind() {
        guard sight.expire(now: .now) else { return }
        let reason = sourceProblem() ?? sight.complaint ?? "no fix comes from the receiver"
        set(Blindness(reason: reason, since: Now.current.wall, after: store.newestSequence))
    }

    private func set(_ new: Blindness?) {
        (blindness, blindSequence) = (new, nil)
        store.set("blindness", to: new)
        journal(.region, Events.monitoring(blindBecause: new?.reason, at: new?.since ?? Now.current.wall))
    }

    private func journal(_ topic: Topic, _ line: [UInt8], owner: Owner = .everyone) {
        store.record(.append(JournalEntry(topic: topic, owner: owner, line: line)))
    }
}
