import Delivery
import LocationModel
import LocationProtocol
import Scheduling

/// The `heading` topic.
final class HeadingFeed {
    struct State {
        var filter: HeadingFilter
        /// Whether the client asked for headings by name, and so is told that there is no compass.
        let isExplicit: Bool
    }

    /// Seconds that a receiver that has just been opened gets to show that it has a heading.
    private static let receiverTimeout = 1.5
    private static let noCompass =
        "there is no compass: no IIO magnetometer was found and the receiver sends no heading; the course stands in while moving"

    private(set) var subscriptions = Subscriptions<State>(.heading)
    private let runtime: any Runtime
    private let compass: CompassService
    private lazy var receiverWait = Timer(on: runtime) { [unowned self] in reportProblem() }

    init(compass: CompassService, on runtime: any Runtime) { (self.compass, self.runtime) = (compass, runtime) }

    func subscribe(_ session: Session, options: SubscriptionOptions, isExplicit: Bool) {
        if subscriptions.isEmpty { receiverWait.start(after: Self.receiverTimeout) }
        subscriptions.add(
            session, state: State(filter: HeadingFilter(degrees: options.headingFilter), isExplicit: isExplicit))
        compass.setListenedTo(true)
        reportProblem()
    }

    func unsubscribe(_ session: Session) {
        subscriptions.remove(session)
        compass.setListenedTo(!subscriptions.isEmpty)
    }

    func reportProblem() {
        guard !subscriptions.isEmpty, !compass.hasReceiverHeading else { return }
        let isMissing = compass.problem == nil && receiverWait.deadline == nil && !compass.sensor.isPresent()
        for subscription in subscriptions.all {
            guard let reason = compass.problem ?? (isMissing && subscription.state.isExplicit ? Self.noCompass : nil)
            else { continue }
            // The first heading after a failure must get through, to show that it is over.
            if reason != subscription.lastReportedProblem { subscription.state.filter.reset() }
            subscription.report(.headingFailure, reason)
        }
    }

    func publish(_ heading: Heading) {
        let event = SharedEvent(.heading(heading))
        for subscription in subscriptions.all where subscription.state.filter.passes(heading) {
            if heading.source != .course { subscription.lastReportedProblem = nil }
            subscription.session.send(event)
        }
    }
}
