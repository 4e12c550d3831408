import Geodesy
import LocationModel
import LocationSupport
import Positioning

/// The time between two fixes, whatever their clock has done.
struct Interval {
    /// Seconds by which a leap may differ from whole days and still be a change of date.
    private static let dateTolerance = 10.0

    /// By the fixes' clock or, if that has not advanced, by their arrival.
    let seconds: Double
    /// Seconds that passed here, if the fixes are live.
    let waited: Double
    /// Whether the date leaps while the time of day goes on.
    let onlyChangesDate: Bool

    init(from first: Fix, to second: Fix) {
        waited = second.isLive ? max(second.arrival - first.arrival, 0) : 0
        let stamped = second.location.timestamp - first.location.timestamp
        let withinDay = abs(stamped) < 43_200 ? stamped : stamped.remainder(dividingBy: 86_400)
        onlyChangesDate = withinDay != stamped && withinDay > 0 && max(withinDay, waited) <= Self.dateTolerance
        seconds = onlyChangesDate ? withinDay : stamped > 0 ? stamped : waited
    }
}

/// What two fixes say of the way between them.
struct Movement {
    let first: Fix
    let second: Fix
    /// Metres east and north.
    let offset: SIMD2<Double>
    let duration: Double
    /// The reported speeds, if both fixes have one.
    let speeds: (first: Double, second: Double)?
    /// The reported velocities. One without a course is taken along the offset.
    let velocities: (first: SIMD2<Double>, second: SIMD2<Double>)?
    let hasCourses: Bool

    init(from first: Fix, to second: Fix, path: Geodesic, duration: Double) {
        (self.first, self.second, offset, self.duration) = (first, second, path.offset, duration)
        guard let before = first.location.speed, let after = second.location.speed else {
            (speeds, velocities, hasCourses) = (nil, nil, false)
            return
        }
        func velocity(_ speed: Double, _ course: Double?) -> SIMD2<Double> {
            guard speed > 0 else { return .zero }
            return course.map { SIMD2(length: speed, bearing: $0) } ?? path.offset.scaled(to: speed)
        }
        speeds = (before, after)
        velocities = (velocity(before, first.location.course), velocity(after, second.location.course))
        hasCourses = (before == 0 || first.location.course != nil) && (after == 0 || second.location.course != nil)
    }

    var velocity: SIMD2<Double> { offset / duration }
    var isStanding: Bool { speeds.map { max($0.first, $0.second) < MotionEstimator.standingSpeed } ?? false }
}

extension SIMD2<Double> {
    func dot(_ other: Self) -> Double { x * other.x + y * other.y }

    func scaled(to size: Double) -> Self { self == .zero ? self : self * (size / length) }
}
