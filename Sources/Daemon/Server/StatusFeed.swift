import EventLoop
import LocationModel

/// The `status` topic.
final class StatusFeed {
    struct State {
        var told: Status?
        var heartbeat: Timer?
    }

    var subscribers = Subscribers<State>(.status)
    var status: (Connection) -> Status? = { _ in nil }
    private let loop: EventLoop

    init(on loop: EventLoop) { self.loop = loop }

    func subscribe(_ connection: Connection, interval: Double?) {
        let subscription = subscribers.add(connection, state: State())
        if let interval {
            subscription.state.heartbeat = Timer(on: loop) { [unowned self, unowned subscription] in
                subscription.state.heartbeat?.start(after: interval)
                // A client that is not reading needs no more proof of life.
                if subscription.connection.stalledSince == nil { tell(subscription, evenIfSame: true) }
            }
            subscription.state.heartbeat?.start(after: interval)
        }
        tell(subscription, evenIfSame: true)
    }

    func publishChanges() {
        for subscription in subscribers.all { tell(subscription, evenIfSame: false) }
    }

    private func tell(_ subscription: Subscription<State>, evenIfSame: Bool) {
        guard let current = status(subscription.connection) else { return }
        // The counters always move, and that is no news.
        var essence = current
        essence.sources = current.sources?.map { source in
            var source = source
            (source.sentences, source.corruptSentences, source.discardedBytes) = (nil, nil, nil)
            return source
        }
        guard evenIfSame || essence != subscription.state.told else { return }
        subscription.state.told = essence
        subscription.connection.send(Events.line("status") { $0.members(of: current) }, as: .event)
    }
}
