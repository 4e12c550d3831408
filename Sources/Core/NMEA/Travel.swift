import Geodesy
import LocationModel

/// Where one receiver's usable fixes have led, and how much of the way its own velocity bears out.
struct Travel {
    /// A position that is the same in every digit for this long is held, by a receiver at rest or by one that is stuck.
    private static let holdInSeconds = 5.0
    private static let underWayInMetersPerSecond = 1.0
    /// Without a reported velocity, a step that differs from the one before by more than this is a jump.
    private static let jumpInMeters = 10.0

    private(set) var place: Coordinate
    private(set) var accuracy: Double
    private(set) var moment: StreamReceiver.Moment
    /// The sum of its velocities over time, in metres east and north. Jumps and drifting errors add nothing to it.
    private(set) var reckoning = SIMD2<Double>.zero
    private var velocity = SIMD2<Double>.zero
    private var lastStep = SIMD2<Double>.zero
    /// Its first fix at this place, and whether it has been at another.
    private var unchangedSince: StreamReceiver.Moment
    private var hasEverChanged = false

    init(_ location: Location, at moment: StreamReceiver.Moment) {
        (place, accuracy, self.moment) = (location.coordinate, location.assumedAccuracy, moment)
        unchangedSince = moment
    }

    var speed: Double { velocity.length }
    var isHeld: Bool { unchangedSince.seconds(to: moment) >= Self.holdInSeconds }
    var isUnderWay: Bool { !isHeld && speed >= Self.underWayInMetersPerSecond }
    var isChanging: Bool { hasEverChanged && !isHeld }
    var hasJustMoved: Bool { hasEverChanged && !hasJustRepeated }
    var hasJustRepeated: Bool { unchangedSince.number != moment.number }

    mutating func add(_ location: Location, at next: StreamReceiver.Moment) {
        let (step, seconds) = (place.roughOffset(to: location.coordinate), moment.seconds(to: next))
        if let speed = location.speed, let course = location.course {
            velocity = SIMD2(length: speed, bearing: course)
        } else if let speed = location.speed {
            velocity = step == .zero ? .zero : step * (speed / step.length)
        } else if seconds > 0, (step - lastStep).length <= Self.jumpInMeters {
            velocity = step / seconds
        }
        reckoning += velocity * max(seconds, 0)
        if step != .zero { (unchangedSince, hasEverChanged) = (next, true) }
        (place, accuracy, moment, lastStep) = (location.coordinate, location.assumedAccuracy, next, step)
    }
}
