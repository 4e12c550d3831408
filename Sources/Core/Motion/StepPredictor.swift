import Geodesy

/// Tells steps from jumps. Each step is predicted from the step before, from the mean of recent ones and from the
/// reported velocity, and the smallest miss counts.
struct StepPredictor {
    struct Miss {
        /// Metres east and north.
        let residual: SIMD2<Double>
        let isJump: Bool
        /// The jumps before this step were no errors, but the start of a new velocity.
        let endsJumps: Bool
    }

    private typealias Jumps = (velocity: SIMD2<Double>, seconds: Double)

    /// Metres of `roughness` before any step is seen.
    private static let initialRoughness = 3.0
    /// Steps over which `roughness` is averaged.
    private static let roughnessSteps = 16.0
    /// Steps over which `meanVelocity` is averaged.
    private static let velocitySteps = 4.0
    /// Metres of residual that are never a jump.
    private static let leastTolerance = 3.0
    /// A residual of up to this many times `roughness` is noise.
    private static let roughnessMultiple = 4.0
    /// Noise is at most this many times the stated accuracy.
    private static let accuracyMultiple = 5.0
    /// Metres per second squared by which braking or turning may move a fix off its prediction: ½at² at 0.4 g.
    private static let movingDeviation = 2.0
    /// The same between two fixes that both stand still, and the m/s that this can reach.
    private static let standingDeviation = 0.1
    private static let standingDrift = 0.5
    /// A jump repeats the one before if the two differ by at most its length divided by this.
    private static let repeatDivisor = 4.0
    /// Seconds that jumps must repeat to overrule a speed that has always been zero.
    private static let timeToOverrule = 4.0
    /// Metres that they must also cover to overrule a measured standstill. A reflection can grow in jumps up to this.
    private static let distanceToOverrule = 100.0

    private var lastVelocity = SIMD2<Double>.zero
    private var meanVelocity = SIMD2<Double>.zero
    /// Nil unless the last step was a jump.
    private var jumping: Jumps?
    /// The running mean of the residuals, in metres. Error mostly drifts, so this is far below the accuracy.
    private var roughness = Self.initialRoughness

    mutating func forgetVelocity() { (lastVelocity, meanVelocity, jumping) = (.zero, .zero, nil) }

    mutating func judge(_ movement: Movement, hasDoppler: Bool) -> Miss {
        let (offset, duration, tolerance) = (movement.offset, movement.duration, tolerance(for: movement))
        var residual = offset - lastVelocity * duration
        func consider(_ velocity: SIMD2<Double>?) {
            guard let rest = velocity.map({ offset - $0 * duration }), rest.dot(rest) < residual.dot(residual) else {
                return
            }
            residual = rest
        }
        consider(meanVelocity)
        consider(Self.reportedVelocity(of: movement))
        roughness += (min(residual.length, tolerance) - roughness) / Self.roughnessSteps
        guard residual.length > tolerance else {
            (lastVelocity, jumping) = (movement.velocity, nil)
            meanVelocity += (lastVelocity - meanVelocity) / Self.velocitySteps
            return Miss(residual: residual, isJump: false, endsJumps: false)
        }
        if let jumping, !movement.isStanding || Self.overrulesStandstill(jumping, isMeasured: hasDoppler),
            (offset - jumping.velocity * duration).length <= max(tolerance, offset.length / Self.repeatDivisor)
        {
            consider(jumping.velocity)
            (lastVelocity, meanVelocity, self.jumping) = (movement.velocity, movement.velocity, nil)
            return Miss(residual: residual, isJump: false, endsJumps: true)
        }
        jumping = (movement.velocity, (jumping?.seconds ?? 0) + duration)
        return Miss(residual: residual, isJump: true, endsJumps: false)
    }

    private static func overrulesStandstill(_ jumps: Jumps, isMeasured: Bool) -> Bool {
        jumps.seconds >= timeToOverrule && (!isMeasured || jumps.velocity.length * jumps.seconds >= distanceToOverrule)
    }

    private func tolerance(for movement: Movement) -> Double {
        let (accuracy, duration) = (movement.second.statedAccuracy ?? WanderMeter.usualAccuracy, movement.duration)
        let noise = max(Self.leastTolerance, min(Self.roughnessMultiple * roughness, Self.accuracyMultiple * accuracy))
        guard movement.isStanding else { return noise + Self.movingDeviation * duration * duration }
        return noise + min(Self.standingDeviation * duration, Self.standingDrift) * duration
    }

    /// The change of velocity may have come at any moment of the step.
    private static func reportedVelocity(of movement: Movement) -> SIMD2<Double>? {
        guard let (before, after) = movement.velocities else { return nil }
        let change = after - before
        let share = change == .zero ? 0 : (movement.velocity - before).dot(change) / change.dot(change)
        return before + change * min(max(share, 0), 1)
    }
}
