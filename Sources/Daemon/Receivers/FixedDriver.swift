import EventLoop
import LocationModel
import LocationSupport
import Positioning
import Scheduling

/// A position that the user stated, once a second.
final class FixedDriver: Driver {
    private static let periodInSeconds = 1.0
    private static let accuracyInMeters = 1.0

    private unowned let owner: any DriverOwner
    private let loop: EventLoop
    private let coordinate: Coordinate
    private lazy var timer = Timer(on: loop) { [unowned self] in tick() }
    private var due = Uptime.now

    let link = Link(isOpen: true)

    init(_ coordinate: Coordinate, owner: any DriverOwner, on loop: EventLoop) {
        self.coordinate = coordinate
        self.owner = owner
        self.loop = loop
    }

    func start() {
        due = .now
        timer.deadline = due
    }

    func stop() { timer.cancel() }

    private func tick() {
        let now = Now.current
        due = (now.uptime - due < Self.periodInSeconds ? due : now.uptime) + Self.periodInSeconds
        timer.deadline = due
        var location = Location(timestamp: now.wall, coordinate: coordinate)
        location.quality = .simulated
        location.horizontalAccuracy = Self.accuracyInMeters
        owner.deliver(.fix(location), now: now)
    }
}
