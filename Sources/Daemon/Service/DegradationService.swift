import Access
import LocationProtocol
import LocationSupport
import Monitoring
import Positioning
import Scheduling
import Storage

/// Joins `DegradationReporter` to its timer, the store and the `region` topic.
final class DegradationService {
    private unowned let service: LocationService
    private let feed: JournalFeed
    private let store: Store
    private let runtime: any Runtime
    private var reporter: DegradationReporter
    private var wasCurrent = false
    private lazy var timer = Timer(on: runtime) { [unowned self] in
        act(on: reporter.review(now: runtime.now, sourceProblem: service.sources.problem))
        service.regions.proximities.publishBlindness()
    }

    init(of service: LocationService, feed: JournalFeed, store: Store, on runtime: any Runtime) {
        (self.service, self.feed, self.store, self.runtime) = (service, feed, store, runtime)
        reporter = DegradationReporter(restoring: store.takeDegradations())
        feed.degradations = self
    }

    func apply(_ policy: AccessPolicy) { act(on: reporter.apply(policy, in: catalog, now: runtime.now)) }

    func follow(_ keys: [RegionKey]) { act(on: reporter.follow(keys, in: catalog, now: runtime.now)) }

    func setWatching(_ isWatching: Bool) {
        reporter.setWatching(isWatching, now: runtime.uptime)
        act(on: [])
        timer.follow(reporter.deadline)
    }

    func note(_ fix: Fix, now: Now) { act(on: reporter.note(fix, now: now)) }

    /// Degrades the region in this slot of the monitor at once, unless it is already, or its owner is not permitted.
    /// The next fix that is good enough for it restores it.
    func degrade(slot: Int, because reason: String) {
        guard let key = catalog.key(of: slot) else { return }
        act(on: reporter.degrade(key, because: reason, in: catalog, now: runtime.now))
    }

    /// Why the region is degraded; nil if it is not.
    func reason(for key: RegionKey) -> String? { reporter[key]?.degradation.reason }

    func noteStored(_ stored: QueuedEntry, sequence: Int64) {
        reporter.noteStored(stored.entry, ordinal: stored.ordinal, sequence: sequence)
    }

    /// Sends as much of the greeting as the subscriber can take now.
    func greet(_ subscription: Subscription<JournalFeed.State>) {
        let session = subscription.session
        guard !subscription.state.degradations.isDone else { return }
        let own: [RegionKey.Holder] = session.permission.isAlwaysAndPrecise ? [.owner(session.principal.owner)] : []
        let holders = [.owner(.everyone)] + own + [.session(session.number)]
        while !subscription.state.degradations.isDone, session.hasRoomOrAwaitsDrain() {
            guard let event = subscription.state.degradations.next(from: reporter, of: holders) else { return }
            if event.passes(subscription.state.identifiers) { session.send(.journal(event, .unmarked)) }
        }
    }

    private var catalog: RegionCatalog { service.regions.catalog }

    private func reason(in event: JournalEvent) -> String? {
        if case .degraded(_, let reason, _) = event { reason } else { nil }
    }

    private func act(on reports: [DegradationReporter.Report]) {
        for report in reports {
            switch report.key.holder {
            case .owner(let owner):
                store.record(.append(JournalEntry(report.event, owner: owner)))
                reporter.noteQueued(report, ordinal: store.lastOrdinal)
                service.regions.alarms.note(degradation: reason(in: report.event), of: report.key)
            case .session(let number):
                if let session = service.sessions[number] { feed.tell(report.event, to: session) }
            }
        }
        timer.deadline = reporter.deadline
        guard reporter.isCurrent != wasCurrent else { return }
        wasCurrent = reporter.isCurrent
        if wasCurrent { feed.advanceAll() }
    }
}
