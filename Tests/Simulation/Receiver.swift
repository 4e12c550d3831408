import Compass
import LocationModel
import Positioning

/// A driver that gives a fix each second, or has the trouble that the world has set for its source.
final class Receiver: Driver {
    enum Condition { case healthy, unplugged, silent, inaccurate, wild, repeating }

    let name: String
    private(set) var link = Link()
    /// Nil while it is stopped.
    private(set) var started: Double?
    /// The first and the last fix since the link was opened or had a pause.
    private(set) var run: (first: Double, last: Double)?
    /// The first fix since the link was opened or missed two fixes in a row.
    private(set) var trackingSince: Double?
    /// Whether it was unplugged after it had given a fix, since its start.
    private(set) var hasFailed = false
    private unowned let owner: any DriverOwner
    private unowned let world: World
    private unowned let runtime: VirtualRuntime
    private var generation = 0
    private var lastTimestamp: Timestamp?
    /// Whether its last three fixes came in a row. Otherwise it may pass for a slow receiver.
    private var hasShownPace = false
    private var lastInaccurate = -Double.infinity

    init(_ name: String, owner: any DriverOwner, in world: World, on runtime: VirtualRuntime) {
        (self.name, self.owner, self.world, self.runtime) = (name, owner, world, runtime)
    }

    /// Such a source may have to yield to any other at once.
    var wasLatelyInaccurate: Bool { world.timeline.now - lastInaccurate < 1.5 }

    func start() {
        world.timeline.require(started == nil, "sources: \(name) was started twice")
        world.timeline.note("\(name) starts")
        (started, hasFailed) = (world.timeline.now, false)
        tick(after: world.dice.between(0.05, 1))
    }

    func stop() {
        if started != nil { world.timeline.note("\(name) stops") }
        (started, run, trackingSince, link, generation) = (nil, nil, nil, Link(), generation + 1)
    }

    private func tick(after seconds: Double) {
        runtime.schedule(at: world.timeline.now + seconds) { [self, generation] in
            guard generation == self.generation else { return }
            tick(after: 1)
            report(world.conditions[name] ?? .healthy)
        }
    }

    private func report(_ condition: Condition) {
        let current = condition == .unplugged ? Link(problem: "\(name) is unplugged") : Link(isOpen: true)
        if condition == .unplugged, run != nil { hasFailed = true }
        if condition == .unplugged || (condition == .silent && run == nil && hasShownPace) { trackingSince = nil }
        if condition == .unplugged || condition == .silent { run = nil }
        if current != link {
            link = current
            owner.linkChanged()
        }
        guard condition != .unplugged, condition != .silent else { return }
        let (now, wall, dice) = (world.timeline.now, world.timeline.wall, world.dice)
        let error = condition == .wild && dice.chance(0.3) ? dice.between(-900, 900) : dice.between(-1, 1)
        let timestamp = condition == .repeating && dice.chance(0.3) ? lastTimestamp ?? wall : wall
        var location = world.boat.location(at: now, timestamp: timestamp, error: error)
        location.horizontalAccuracy = condition == .inaccurate ? 200 : 4
        if condition == .inaccurate { lastInaccurate = now }
        let previous = run?.last
        (run, lastTimestamp) = ((run?.first ?? now, now), wall)
        trackingSince = trackingSince ?? now
        hasShownPace = now - (run?.first ?? now) > 1.5
        owner.deliver(.fix(location), now: runtime.now)
        for client in world.clients { client.checkFix(from: self, after: previous) }
        if owner.context.wantsSatellites { owner.deliver(.satellites([]), now: runtime.now) }
    }
}

/// Headings then come from the course.
final class AbsentCompass: CompassSensor {
    weak var owner: (any CompassSensorOwner)?
    var isWanted = false
    let sensor: SensorDescription? = nil
    let problem: String? = nil

    func isPresent() -> Bool { false }
}
