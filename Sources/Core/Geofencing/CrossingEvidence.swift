import LocationModel
import Motion

/// Weighs the fixes that speak for the other side of a boundary against those that do not.
///
/// It is a cumulative sum: each second adds how far past the margin the receiver seems to be, counted in margins, and
/// a fix short of it takes some away. Nothing resets it, so no flaw in a stream can keep good fixes from adding up.
struct CrossingEvidence {
    /// The sum that leaves a region, and that enters one. Entering is easier, since it arms the alarm.
    private static let toExit = 6.0
    private static let toEnter = 1.0
    /// The most that one second takes away.
    private static let steepestFall = 1.0
    /// Errors change as the receiver moves. Evidence counts double at a speed that covers the margin in this many
    /// seconds, and grows with the square of the speed.
    private static let travelTime = 20.0
    /// Seconds across the boundary, and of those, seconds past the margin.
    static let timeAcross = 3.0
    private static let timeClear = 1.0
    /// Seconds that a fix stands for after a gap.
    private static let loneFixTime = 1.0

    private var sum = 0.0
    /// `Step.elapsed` of the first of the latest fixes that all lay past the margin.
    private var clearSince: Double?
    /// The smallest margin of those fixes.
    private var bestMargin = Double.infinity

    var isEmpty: Bool { sum == 0 && clearSince == nil }
    var isClear: Bool { clearSince != nil }

    /// Whether the crossing is now confirmed. `crossing` is the `Step.elapsed` at which the path met the boundary.
    mutating func add(_ geometry: BoundaryGeometry, crossing: Double?, isExit: Bool) -> Bool {
        let (step, region, margin) = (geometry.step, geometry.region, geometry.margin)
        let weighs = region.margin == nil && region.confirmTime == nil
        var past = geometry.past
        if past > 0, region.confirmTime == nil {
            past = min(past, geometry.past(without: weighs && isExit ? step.error : step.reflection))
        }
        if weighs { weigh(excess: past / margin - 1, margin: margin, at: step) }
        guard past > 0, past >= margin, let crossing else {
            // A fix that is only too poor to tell does not contradict the better ones before it.
            if past + max(margin - bestMargin, 0) <= min(bestMargin, margin) {
                (clearSince, bestMargin) = (nil, .infinity)
            }
            return false
        }
        let since = clearSince ?? step.elapsed
        (clearSince, bestMargin) = (since, min(bestMargin, margin))
        if let confirmTime = region.confirmTime { return step.elapsed - since >= confirmTime }
        guard !weighs || sum >= (isExit ? Self.toExit : Self.toEnter) else { return false }
        return step.elapsed - crossing >= Self.timeAcross
            && (step.elapsed - since >= Self.timeClear || Self.wasForeseen(step, within: past - margin))
    }

    private mutating func weigh(excess: Double, margin: Double, at step: Step) {
        let travel = step.speed * Self.travelTime / margin
        let rate = excess > 0 ? excess * (1 + travel * travel) : max(excess, -Self.steepestFall)
        // More than is ever needed would only linger.
        sum = min(max(sum + rate * (step.leg?.duration ?? Self.loneFixTime), 0), Self.toExit)
    }

    /// A slow receiver's second fix would come late. One will do if the movement so far had to lead past the margin.
    private static func wasForeseen(_ step: Step, within spare: Double) -> Bool {
        guard let leg = step.leg, !leg.isJump, leg.duration >= timeAcross else { return false }
        return step.speed >= MotionEstimator.standingSpeed && leg.residual <= spare
    }
}
