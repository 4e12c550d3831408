import Compass
import EventLoop
import LocationModel
import LocationProtocol
import Sensors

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
    var availabilityChanged: () -> Void = {}
    private let loop: EventLoop
    private let magnetometer: Magnetometer
    private var chooser = HeadingChooser()
    private var sensorProblem: String?
    private lazy var quiet = Timer(on: loop) { [unowned self] in explain() }
    private lazy var receiverQuiet = Timer(on: loop) { [unowned self] in availabilityChanged() }

    init(magnetometer: Magnetometer, on loop: EventLoop) {
        self.loop = loop
        self.magnetometer = magnetometer
        magnetometer.onReading = { [unowned self] in receive($0) }
    }

    var isAvailable: Bool { chooser.hasReceiverHeading(at: .now) || magnetometer.isPresent }

    func subscribe(_ connection: Connection, options: SubscriptionOptions, isExplicit: Bool) {
        subscribers.add(
            connection, state: State(filter: HeadingFilter(degrees: options.headingFilter), isExplicit: isExplicit))
        magnetometer.isWanted = true
        if quiet.deadline == nil { quiet.start(after: 1.5) }
    }

    func unsubscribe(_ connection: Connection) {
        subscribers.remove(connection)
        magnetometer.isWanted = !subscribers.isEmpty
    }

    func receive(_ fix: Fix) {
        chooser.move(to: fix.location)
        if !subscribers.isEmpty { publish(chooser.choose(courseOf: fix)) }
    }

    func receive(_ heading: ReceiverHeading, now: Now) {
        let isNew = !chooser.hasReceiverHeading(at: now.uptime)
        publish(chooser.choose(heading, now: now))
        receiverQuiet.deadline = now.uptime + HeadingChooser.staleAfter
        if isNew { availabilityChanged() }
    }

    private func receive(_ reading: Result<Vector, Failure>) {
        let now = Now.current
        guard let field = try? reading.get(), let attitude = Attitude(field: field) else {
            if case .failure(let failure) = reading {
                sensorProblem = failure.description
            } else {
                sensorProblem = "the magnetometer reads no field"
            }
            chooser.loseMagnetometer()
            return explain()
        }
        sensorProblem = nil
        var heading = Heading(timestamp: now.wall, source: .magnetometer)
        heading.magneticHeading = attitude.magneticHeading
        (heading.x, heading.y, heading.z) = (field.x, field.y, field.z)
        publish(chooser.choose(magnetometer: heading, now: now.uptime))
    }

    private func publish(_ heading: Heading?) {
        guard let heading, !subscribers.isEmpty else { return }
        quiet.start(after: HeadingChooser.staleAfter)
        var line: [UInt8]?
        for subscription in subscribers.all where subscription.state.filter.passes(heading) {
            let encoded = line ?? Events.line("heading") { $0.members(of: heading) }
            line = encoded
            if heading.source != .course { subscription.complaint = nil }
            subscription.connection.send(encoded, as: .perishable(.heading))
        }
    }

    private func explain() {
        guard !chooser.hasReceiverHeading(at: .now) else { return }
        let isMissing = !magnetometer.isPresent
        for subscription in subscribers.all where subscription.state.isExplicit || !isMissing {
            subscription.state.filter.reset()
            subscription.complain(.headingFailure, isMissing ? Self.noCompass : sensorProblem)
        }
    }
}
