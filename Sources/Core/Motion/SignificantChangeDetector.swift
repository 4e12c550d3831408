import Geodesy
import LocationModel

/// Notices each move of 500 m.
package struct SignificantChangeDetector {
    /// Metres, to which the fix's accuracy is added.
    private static let distance = 500.0
    /// Seconds that the receiver must stay that far away, unless motion without a jump explains it.
    private static let timeToConfirm = 4.0

    /// Where the last change was reported, or else the first fix was.
    package private(set) var origin: Coordinate?
    private var farSince: Double?

    package init(origin: Coordinate?) { self.origin = origin }

    package mutating func isSignificant(_ step: Step) -> Bool {
        let location = step.location
        guard let origin else {
            if location.assumedAccuracy <= MotionEstimator.nearby, step.leg?.isJump == false {
                self.origin = step.leg?.path.start
            }
            return false
        }
        if step.leg == nil { farSince = nil }
        let beyond = origin.distance(to: location.coordinate) - Self.distance - step.fix.leeway
        guard beyond >= 0 else {
            farSince = nil
            return false
        }
        let since = farSince ?? step.elapsed
        farSince = since
        let isExplainedByMotion = step.leg?.isJump == false && beyond >= step.reflection.length
        guard isExplainedByMotion || step.elapsed - since >= Self.timeToConfirm else { return false }
        (self.origin, farSince) = (location.coordinate, nil)
        return true
    }
}
