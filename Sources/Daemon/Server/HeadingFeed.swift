import EventLoop
import LocationModel
import LocationProtocol

/// The `heading` topic.
final class HeadingFeed {
    struct State {
        var filter: HeadingFilter
        /// Whether the client asked for headings by name, and so is told that there is no compass.
        let isExplicit: Bool
    }

    private static let noCompass =
        "there is no compass: no IIO magnetometer was found and the receiver sends no heading; the course stands in while moving"

    private(set) var subscribers = Subscribers<State>(.heading)
    private let loop: EventLoop
    private let compass: CompassService
    /// Gives a receiver that has just been opened the time to show that it has a heading.
    private lazy var grace = Timer(on: loop) { [unowned self] in explain() }

    init(compass: CompassService, on loop: EventLoop) {
        self.loop = loop
        self.compass = compass
        compass.onHeading = { [unowned self] in publish($0) }
    }

    func subscribe(_ connection: Connection, options: SubscriptionOptions, isExplicit: Bool) {
        if subscribers.isEmpty { grace.start(after: 1.5) }
        subscribers.add(
            connection, state: State(filter: HeadingFilter(degrees: options.headingFilter), isExplicit: isExplicit))
        compass.isListenedTo = true
        explain()
    }

    func unsubscribe(_ connection: Connection) {
        subscribers.remove(connection)
        compass.isListenedTo = !subscribers.isEmpty
    }

    func explain() {
        guard !subscribers.isEmpty, !compass.hasReceiverHeading else { return }
        let isMissing = compass.problem == nil && grace.deadline == nil && !compass.magnetometer.isPresent()
        for subscription in subscribers.all {
            guard let reason = compass.problem ?? (isMissing && subscription.state.isExplicit ? Self.noCompass : nil)
            else { continue }
            // The first heading after a failure must get through, to show that it is over.
            if reason != subscription.complaint { subscription.state.filter.reset() }
            subscription.complain(.headingFailure, reason)
        }
    }

    private func publish(_ heading: Heading) {
        var line: [UInt8]?
        for subscription in subscribers.all where subscription.state.filter.passes(heading) {
            let encoded = line ?? Events.line("heading") { $0.members(of: heading) }
            line = encoded
            if heading.source != .course { subscription.complaint = nil }
            subscription.connection.send(encoded, as: .perishable(.heading))
        }
    }
}
