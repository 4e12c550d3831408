import LocationProtocol
import LocationSupport
import Storage

/// One journaled topic. A subscriber that asks for the past, or falls behind, is served from the disk.
final class JournalFeed {
    struct State {
        /// The newest sequence that the subscriber has been given or has no use for.
        var position: Int64
        var isLive: Bool
        var isReading = false
        var hasToldOfGap = false
        var onLive: (() -> Void)?
    }

    /// Beyond this many unsent bytes, events are left on the disk until the client reads on.
    private static let mostUnsentBytes = 256 << 10

    var subscribers: Subscribers<State>
    private let store: Store

    init(_ topic: Topic, store: Store) {
        subscribers = Subscribers(topic)
        self.store = store
    }

    /// `onLive` is called once the past has been sent.
    func subscribe(_ connection: Connection, since: Int64?, onLive: @escaping () -> Void = {}) {
        var position = since ?? store.newestSequence
        let isPastEnd = position > store.newestSequence
        if isPastEnd {
            connection.send(Events.skipped(subscribers.topic, count: nil), as: .event)
            position = 0
        }
        let isLive = position == store.newestSequence
        let subscription = subscribers.add(
            connection, state: State(position: position, isLive: isLive, hasToldOfGap: isPastEnd))
        subscription.complain(.regionMonitoringFailure, store.problem)
        guard !isLive else { return onLive() }
        subscription.state.onLive = onLive
        catchUp(subscription)
    }

    func announce(_ entry: JournalEntry, sequence: Int64?) {
        guard !subscribers.isEmpty else { return }
        let line = entry.line(sequence: sequence)
        for subscription in subscribers.all
        where entry.owner == .everyone || entry.owner == subscription.connection.account.owner {
            // Without the journal, a sequence number is of no use.
            let isAlwaysAndPrecise = subscription.connection.permission.isAlwaysAndPrecise
            guard let sequence, isAlwaysAndPrecise else {
                // A client that is not reading gets the stored copy later, which is better than being cut off.
                if isAlwaysAndPrecise, subscription.connection.outbox.eventBytes > Self.mostUnsentBytes { continue }
                subscription.connection.send(isAlwaysAndPrecise ? line : entry.line, as: .event)
                continue
            }
            guard subscription.state.isLive else { continue }
            subscription.state.position = sequence
            subscription.connection.send(line, as: .journaled)
            if subscription.connection.outbox.journaledBytes > Self.mostUnsentBytes {
                subscription.state.isLive = false
                subscription.connection.awaitsDrain = true
            }
        }
    }

    func explainStore() {
        for subscription in subscribers.all {
            if store.problem == nil { subscription.complaint = nil }
            subscription.complain(.regionMonitoringFailure, store.problem)
        }
    }

    func drained(_ connection: Connection) {
        if let subscription = subscribers[connection], !subscription.state.isLive { catchUp(subscription) }
    }

    private func catchUp(_ subscription: Subscription<State>) {
        guard !subscription.state.isReading else { return }
        let connection = subscription.connection
        guard connection.outbox.journaledBytes <= Self.mostUnsentBytes else {
            connection.awaitsDrain = true
            return
        }
        subscription.state.isReading = true
        // One read at a time for each connection, however fast it subscribes anew.
        connection.suspend()
        store.page(of: subscribers.topic, for: connection.account.owner, after: subscription.state.position) {
            [self] result in
            if subscribers[connection] === subscription { deliver(result, to: subscription) }
            connection.endSuspension()
        }
    }

    private func deliver(_ result: Result<JournalPage, Failure>, to subscription: Subscription<State>) {
        subscription.state.isReading = false
        var page = JournalPage()
        switch result {
        case .success(let read):
            page = read
        case .failure(let failure):
            subscription.complain(.regionMonitoringFailure, failure.description)
            page.hasGap = true
        }
        if page.hasGap, !subscription.state.hasToldOfGap {
            subscription.connection.send(Events.skipped(subscribers.topic, count: nil), as: .event)
        }
        subscription.state.hasToldOfGap = false
        for (sequence, line) in page.events {
            subscription.state.position = sequence
            subscription.connection.send(line, as: .journaled)
        }
        subscription.state.isLive = page.isLast
        if page.isLast { subscription.state.onLive.take()?() } else { subscription.connection.awaitsDrain = true }
    }
}
