import Delivery
import LocationModel
import Scheduling

/// The `status` topic.
final class StatusFeed {
    struct State {
        var filter = StatusFilter()
        var heartbeat: Timer?
    }

    var subscriptions = Subscriptions<State>(.status)
    private let runtime: any Runtime
    private unowned let service: LocationService

    init(of service: LocationService, on runtime: any Runtime) { (self.service, self.runtime) = (service, runtime) }

    func subscribe(_ session: Session, interval: Double?) {
        let subscription = subscriptions.add(session, state: State())
        if let interval {
            subscription.state.heartbeat = Timer(on: runtime) { [unowned self, unowned subscription] in
                subscription.state.heartbeat?.start(after: interval)
                // A client that is not reading needs no more proof of life.
                if subscription.session.backlog.stalledSince == nil { tell(subscription, evenIfSame: true) }
            }
            subscription.state.heartbeat?.start(after: interval)
        }
        tell(subscription, evenIfSame: true)
    }

    func publishChanges() {
        for subscription in subscriptions.all { tell(subscription, evenIfSame: false) }
    }

    private func tell(_ subscription: Subscription<State>, evenIfSame: Bool) {
        let status = service.status(for: subscription.session.permission)
        if subscription.state.filter.isNews(status) || evenIfSame { subscription.session.send(.status(status)) }
    }
}
