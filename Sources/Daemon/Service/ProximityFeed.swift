import LocationModel
import LocationProtocol

/// The `proximity` topic.
final class ProximityFeed {
    struct State {
        let identifier: String
        var wasBlind = false
    }

    var subscriptions = Subscriptions<State>(.proximity)
    private unowned let regions: RegionService

    init(of regions: RegionService) { self.regions = regions }

    func subscribe(_ session: Session, to identifier: String) {
        tell(subscriptions.add(session, state: State(identifier: identifier)), evenIfSame: false)
    }

    func publish() { for subscription in subscriptions.all { tell(subscription, evenIfSame: true) } }

    /// With no fix there would be no event, and the last one would go on saying that all is well.
    func publishBlindness() { for subscription in subscriptions.all { tell(subscription, evenIfSame: false) } }

    private func tell(_ subscription: Subscription<State>, evenIfSame: Bool) {
        do {
            let proximity = try regions.proximity(of: subscription.state.identifier, for: subscription.session)
            guard evenIfSame || (proximity.blind && !subscription.state.wasBlind) else { return }
            (subscription.lastReportedProblem, subscription.state.wasBlind) = (nil, proximity.blind)
            subscription.session.send(.proximity(proximity))
        } catch {
            subscription.report(error.code, error.message)
        }
    }
}
