import Delivery
import LocationProtocol
import LocationSupport
import Monitoring
import Scheduling
import Storage

/// One journaled topic. Each subscriber's `JournalCursor` decides what it is sent, and when the disk is read.
final class JournalFeed {
    struct State {
        var cursor: JournalCursor
        /// The regions that it hears of; nil for all.
        let identifiers: Set<String>?
        var isGreeted = false
        var degradations: DegradationGreeting
        /// The regions whose alarms it has yet to be greeted with, last first.
        var alarms: [RegionKey]
        /// It hears the entries of this run that come after this ordinal.
        let lastAnnounced: Int
        var readTimer: Timer?
    }

    var subscriptions: Subscriptions<State>
    /// Only for the topic `region`.
    weak var degradations: DegradationService?
    /// Only for the topic `alarm`.
    weak var alarms: AlarmService?
    private let store: Store
    private let runtime: any Runtime
    private let greeting: (_ since: Int64?) -> BlindnessReporter.Greeting

    /// `greeting` is what a subscriber is told once it has had the past.
    init(
        _ topic: Topic, store: Store, on runtime: any Runtime,
        greeting: @escaping (_ since: Int64?) -> BlindnessReporter.Greeting = { _ in .nothing }
    ) {
        subscriptions = Subscriptions(topic)
        (self.store, self.runtime, self.greeting) = (store, runtime, greeting)
    }

    func subscribe(_ session: Session, since: Int64?, identifiers: Set<String>?, after earlier: State? = nil) {
        let cursor = JournalCursor(
            since: since, readsJournal: session.permission.isAlwaysAndPrecise, newestSequence: store.newestSequence,
            lastAnnounced: store.lastAnnounced)
        if cursor.wasPastEnd { session.send(.skipped(subscriptions.topic, count: nil)) }
        let state = State(
            cursor: cursor, identifiers: identifiers, isGreeted: earlier?.isGreeted ?? false,
            degradations: earlier?.degradations.lookingAgain()
                ?? DegradationGreeting(since: cursor.since, lastAnnounced: store.lastAnnounced),
            alarms: since == nil ? alarms?.alarmedRegions(of: session) ?? [] : [], lastAnnounced: store.lastAnnounced)
        let subscription = subscriptions.add(session, state: state)
        subscription.report(.regionMonitoringFailure, store.problem)
        advance(subscription)
    }

    /// Ends any reading of the past. Only a subscriber that may have missed a `blind` is greeted again.
    func restartFromNow(_ session: Session) {
        guard let state = subscriptions[session]?.state else { return }
        let isUpToDate = state.cursor.phase == .live && store.lateEntries(after: state.cursor.latePosition).isEmpty
        subscribe(session, since: nil, identifiers: state.identifiers, after: isUpToDate ? state : nil)
    }

    func announce(_ stored: QueuedEntry, sequence: Int64) {
        degradations?.noteStored(stored, sequence: sequence)
        let stamped = SharedEvent(.journal(stored.entry.event, .sequence(sequence)))
        for subscription in subscriptions.all where stored.entry.owner.includes(subscription.session.principal) {
            guard stored.entry.event.passes(subscription.state.identifiers) else { continue }
            let (session, before) = (subscription.session, subscription.state.cursor.phase)
            switch subscription.state.cursor.stamp(
                forStored: sequence, ordinal: stored.ordinal, unsentBytes: session.backlog.journaledBytes)
            {
            case .sequence: session.send(stamped)
            case let stamp?: session.send(.journal(stored.entry.event, stamp))
            case nil: if subscription.state.cursor.phase != before { session.subscriber?.awaitDrain() }
            }
        }
    }

    /// For an event of a region that ends with the session's connection.
    func tell(_ event: JournalEvent, to session: Session) {
        guard let subscription = subscriptions[session], event.passes(subscription.state.identifiers) else { return }
        if case .degraded(let identifier, _, _) = event { subscription.state.degradations.noteTold(identifier) }
        session.send(.journal(event, .unmarked))
    }

    /// Call it when there are more late events, or the greeting has been decided.
    func advanceAll() { for subscription in subscriptions.all { advance(subscription) } }

    func drained(_ session: Session) { subscriptions[session].map(advance) }

    func reportStoreProblem() {
        for subscription in subscriptions.all {
            if store.problem == nil { subscription.lastReportedProblem = nil }
            subscription.report(.regionMonitoringFailure, store.problem)
        }
    }

    /// Gives a subscriber whatever it is owed and can take: the past, then the late events, then the greeting.
    private func advance(_ subscription: Subscription<State>) {
        let session = subscription.session
        if subscription.state.cursor.beginReading(unsentBytes: session.backlog.journaledBytes) {
            read(for: subscription)
        }
        switch subscription.state.cursor.phase {
        case .reading: return
        case .behind: session.subscriber?.awaitDrain()
        case .live, .readingIsStuck:
            guard sendLateEvents(to: subscription) else { return }
            greet(subscription)
            degradations?.greet(subscription)
            alarms?.greet(subscription)
        }
    }

    /// Whether it has had them all.
    private func sendLateEvents(to subscription: Subscription<State>) -> Bool {
        let session = subscription.session
        for late in store.lateEntries(after: subscription.state.cursor.latePosition)
        where late.entry.event.topic == subscriptions.topic && late.entry.owner.includes(session.principal) {
            guard late.entry.event.passes(subscription.state.identifiers) else { continue }
            guard
                let stamp = subscription.state.cursor.stamp(
                    forLate: late.ordinal, unsentBytes: session.backlog.eventBytes)
            else {
                session.subscriber?.awaitDrain()
                return false
            }
            session.send(.journal(late.entry.event, stamp))
        }
        return true
    }

    private func greet(_ subscription: Subscription<State>) {
        guard !subscription.state.isGreeted else { return }
        let greeting = greeting(subscription.state.cursor.since)
        subscription.state.isGreeted = greeting != .undecided
        if case .tell(let event) = greeting { subscription.session.send(.journal(event, .unmarked)) }
    }

    private func read(for subscription: Subscription<State>) {
        let session = subscription.session
        subscription.state.readTimer = Timer(on: runtime) { [unowned self, unowned subscription] in
            guard subscriptions[session] === subscription else { return }
            subscription.state.cursor.noteReadTimeout()
            advance(subscription)
        }
        subscription.state.readTimer?.start(after: JournalCursor.readTimeout)
        // One read at a time for each session, however fast it subscribes anew.
        session.suspend()
        store.page(
            of: subscriptions.topic, for: session.principal.owner, after: subscription.state.cursor.position,
            identifiers: subscription.state.identifiers
        ) { [self] page in
            subscription.state.readTimer = nil
            if subscriptions[session] === subscription { deliver(page, to: subscription) }
            session.resume()
        }
    }

    private func deliver(_ page: JournalPage, to subscription: Subscription<State>) {
        subscription.report(.regionMonitoringFailure, page.failure?.description)
        if subscription.state.cursor.finishReading(through: page.through, hasGap: page.hasGap, isLast: page.isLast) {
            subscription.session.send(.skipped(subscriptions.topic, count: nil))
        }
        subscription.state.degradations.noteDropped(through: page.droppedThrough)
        for event in page.events { subscription.session.send(event) }
        if page.isLast { advance(subscription) } else { subscription.session.subscriber?.awaitDrain() }
    }
}
