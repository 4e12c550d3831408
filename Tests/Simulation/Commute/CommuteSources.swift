import Access
import LocationModel
import LocationProtocol
import Positioning
import Service

/// A connection of root's that sends requests in order, none of which may be refused.
final class Caller: Subscriber {
    let backlog = Backlog(journaledBytes: 0, eventBytes: 0, stalledSince: nil)
    private unowned let service: LocationService
    private let session: Session
    private let timeline: Timeline
    private let hear: (Event) -> Void
    private var requests: [String] = []

    init(of service: LocationService, timeline: Timeline, hear: @escaping (Event) -> Void) {
        (self.service, self.timeline, self.hear) = (service, timeline, hear)
        session = service.connect(Principal(user: 0))
        session.subscriber = self
    }

    /// `members` are those of the request's JSON object.
    func ask(_ members: String) { requests.append("{\(members)}") }

    func serve() {
        while session.isReady, let request = requests.first,
            service.handle(RequestLine(Array(request.utf8)), from: session)
        {
            requests.removeFirst()
        }
    }

    func leave() { session.subscriber = nil }
    func send(_ shared: SharedEvent) { hear(shared.event) }
    func awaitDrain() {}
    func sessionBecameReady() {}

    func send(_ reply: Reply, to address: ReplyAddress) {
        timeline.require(reply.error == nil, "the simulation's request was refused: \(reply)")
    }
}

/// A receiver with a fix each second, unless the sky is covered.
final class SkyDriver: Driver {
    static let accuracy = 4.0

    var isCovered = false
    private(set) var isRunning = false
    private unowned let owner: any DriverOwner
    private unowned let world: Commute
    private unowned let runtime: VirtualRuntime
    private(set) var lastFix = -Double.infinity

    init(owner: any DriverOwner, in world: Commute, on runtime: VirtualRuntime) {
        (self.owner, self.world, self.runtime) = (owner, world, runtime)
        tick()
    }

    var link: Link { Link(isOpen: isRunning) }
    var hasFreshFix: Bool { isRunning && world.timeline.now - lastFix <= 1 }

    func start() { isRunning = true }
    func stop() { (isRunning, lastFix) = (false, -.infinity) }

    private func tick() {
        let (now, wall) = (world.timeline.now, world.timeline.wall)
        runtime.schedule(at: now + 1) { [self] in tick() }
        guard isRunning else { return }
        guard !isCovered else { return owner.deliver(.noFix(wall), now: runtime.now) }
        var location = world.boat.location(at: now, timestamp: wall, error: world.dice.between(-1, 1))
        (location.horizontalAccuracy, location.quality, lastFix) = (Self.accuracy, .standard, now)
        owner.deliver(.fix(location), now: runtime.now)
    }
}

/// A provider whose error stays for a long time, as that of Wi-Fi does in one room.
final class Estimator {
    private enum Mood { case working, lost, silent }

    /// The largest error, in accuracies: where a receiver has vouched for the place, and elsewhere.
    private static let largestError = (vouched: 2.8, elsewhere: 1.4)
    private static let validity = 30.0

    let caller: Caller
    private let name: String
    private let accuracy: Double
    private let period: Double
    private unowned let world: Commute
    private var mood = Mood.working
    private var error = 0.0
    private var validUntil = 0.0

    init(_ name: String, accuracy: Double, period: Double, of service: LocationService, in world: Commute) {
        (self.name, self.accuracy, self.period, self.world) = (name, accuracy, period, world)
        caller = Caller(of: service, timeline: world.timeline) { _ in }
        changeError()
    }

    var hasValidReport: Bool { world.timeline.now < validUntil }

    func start(on runtime: VirtualRuntime) {
        caller.ask(#""op":"provide","name":"\#(name)""#)
        runtime.schedule(at: world.dice.between(0, period)) { [self] in report(on: runtime) }
    }

    func changeMood() {
        mood = world.dice.pick(.working, .working, .working, .lost, .silent)
        changeError()
        world.timeline.note("\(name) is \(mood), and off by \(error) accuracies")
    }

    private func changeError() { error = world.dice.between(-1, 1) }

    private func report(on runtime: VirtualRuntime) {
        let now = world.timeline.now
        runtime.schedule(at: now + period) { [self] in report(on: runtime) }
        switch mood {
        case .silent:
            break
        case .lost:
            validUntil = 0
            caller.ask(#""op":"reportProblem","reason":"unknown place""#)
        case .working:
            let largest = world.isVouchedFor ? Self.largestError.vouched : Self.largestError.elsewhere
            let place = Boat.place(east: world.boat.east(at: now) + error * largest * accuracy)
            validUntil = now + Self.validity
            caller.ask(
                #""op":"reportLocation","location":{"latitude":\#(place.latitude),"longitude":\#(place.longitude),"#
                    + #""horizontalAccuracy":\#(accuracy),"quality":"\#(name)"}"#)
        }
    }
}
