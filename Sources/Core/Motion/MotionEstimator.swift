import Geodesy
import Glibc
import LocationModel
import Positioning

/// Tells movement from jumps, by comparing each step with the reported velocity and with the steps before.
///
/// The state is the last fix, the velocity of the last step that was no jump, a running mean of such velocities, and
/// the sum of recent jumps. Positions are never smoothed. Each step is predicted at constant velocity, from those two
/// and from the receiver's own, and the smallest miss is its residual.
///
/// The noise is learnt, as the running mean of the residuals. A step is a jump if its residual exceeds a multiple of
/// that noise, plus what acceleration could add in the step's time.
///
/// This assumes that ordinary error drifts slowly, that a reflected signal moves the position at once but hardly
/// changes the Doppler speed, and that a reflection ends. So a jump that repeats is a new velocity, and one that lasts
/// is the true position. Nothing is inferred across a gap or a fix that was not measured.
package struct MotionEstimator {
    /// Seconds after a jump until the new position is believed.
    package static let doubtTime = 12.0
    /// The same while the receiver stays where it landed. A reflection lasts longer if its geometry does not change.
    package static let standingDoubtTime = 40.0
    /// Metres from where a jump landed within which the receiver has stayed there.
    private static let standingRadius = 15.0
    /// Metres within which two fixes count as the same place.
    static let nearby = 100.0
    /// Seconds after a gap in which a fix near the old place resumes the stay. The first fixes may be strays.
    private static let timeToReturn = 5.0
    /// Seconds that steady steps must go on to overrule a receiver that says it stands still.
    private static let timeToOverrule = 4.0
    /// Below this many m/s a receiver stands still.
    package static let standingSpeed = 1.0
    /// Seconds that a step is taken to last at least, so that it has a velocity.
    private static let shortestStep = 0.001

    /// Metres of `roughness` before any step is seen.
    private static let initialRoughness = 3.0
    /// Steps over which `roughness` is averaged.
    private static let roughnessSteps = 16.0
    /// Steps over which `meanVelocity` is averaged.
    private static let velocitySteps = 4.0
    /// Metres of accuracy for a fix that states none.
    private static let usualAccuracy = 4.0

    /// Metres of residual that are never a jump.
    private static let leastTolerance = 3.0
    /// A residual of up to this many times `roughness` is noise.
    private static let roughnessMultiple = 4.0
    /// Noise is at most this many times the fix's accuracy.
    private static let accuracyMultiple = 5.0
    /// Metres per second squared by which braking or turning may move a fix off its prediction: ½at² at 0.4 g.
    private static let movingDeviation = 2.0
    /// The same between two fixes that both stand still.
    private static let standingDeviation = 0.1
    /// A jump repeats the one before if the two differ by at most its length divided by this.
    private static let repeatDivisor = 4.0
    /// How many times better the accuracy must become for a jump to be a correction.
    private static let correctionGain = 2.0
    /// A correction is shorter than this many times the earlier accuracy.
    private static let correctionReach = 3.0
    /// Seconds after a believed jump in which a jump back is taken for its end.
    private static let believedJumpLifetime = 300.0

    private var last: Fix?
    private var isBroken = false
    private var lastPlace: Coordinate?
    private var lastBreak: (place: Coordinate, end: Timestamp)?
    private var trustedVelocity = SIMD2<Double>.zero
    private var meanVelocity = SIMD2<Double>.zero
    /// Nil unless the last step was a jump.
    private var jumping: (velocity: SIMD2<Double>, since: Timestamp)?
    private var jump: (offset: SIMD2<Double>, time: Timestamp, landing: Coordinate)?
    /// A jump that has come to be believed. If it is undone after all, that is no new jump.
    private var believedJump: (offset: SIMD2<Double>, time: Timestamp)?
    /// The running mean of the residuals, in metres. Error mostly drifts, so this is far below the accuracy.
    private var roughness = Self.initialRoughness
    private var odometer = 0.0

    package init(restingAt place: Coordinate? = nil) { lastPlace = place }

    /// Nil for a fix that was not measured, on which nothing may be decided.
    package mutating func step(to fix: Fix) -> Step? {
        let location = fix.location
        guard location.isMeasured else {
            isBroken = true
            return nil
        }
        let path = Geodesic(from: lastPlace ?? location.coordinate, to: location.coordinate)
        odometer += path.distance
        var leg: Step.Leg?
        if let last, fix.continuesPath, !isBroken {
            leg = judge(path, from: last.location, to: location)
        } else {
            (trustedVelocity, meanVelocity, jumping, jump) = (.zero, .zero, nil, nil)
            lastBreak = (path.start, location.timestamp)
        }
        (last, lastPlace, isBroken) = (fix, location.coordinate, false)
        return Step(
            fix: fix, leg: leg, jump: jump?.offset ?? .zero, odometer: odometer,
            resumesStay: resumesStay(at: location))
    }

    private func resumesStay(at location: Location) -> Bool {
        guard let lastBreak, location.timestamp - lastBreak.end <= Self.timeToReturn else { return false }
        return lastBreak.place.distance(to: location.coordinate) <= Self.nearby + location.assumedAccuracy
    }

    private mutating func judge(_ path: Geodesic, from last: Location, to location: Location) -> Step.Leg {
        let now = location.timestamp
        let duration = max(now - last.timestamp, Self.shortestStep)
        let (offset, accuracy) = (path.offset, location.horizontalAccuracy ?? Self.usualAccuracy)
        let isStanding = max(last.speed ?? .infinity, location.speed ?? .infinity) < Self.standingSpeed
        let noise = max(Self.leastTolerance, min(Self.roughnessMultiple * roughness, Self.accuracyMultiple * accuracy))
        let tolerance = noise + (isStanding ? Self.standingDeviation : Self.movingDeviation) * duration * duration
        var residual = offset - trustedVelocity * duration
        func consider(_ velocity: SIMD2<Double>?) {
            guard let rest = velocity.map({ offset - $0 * duration }), rest.length < residual.length else { return }
            residual = rest
        }
        consider(meanVelocity)
        consider(Self.reportedVelocity(last, location, along: path))
        roughness += (min(residual.length, tolerance) - roughness) / Self.roughnessSteps
        var isJump = residual.length > tolerance
        // A second jump with the velocity of the first means that the velocity has really changed.
        if isJump, let jumping, !isStanding || now - jumping.since >= Self.timeToOverrule,
            (offset - jumping.velocity * duration).length <= max(tolerance, path.distance / Self.repeatDivisor)
        {
            consider(jumping.velocity)
            (isJump, jump, meanVelocity) = (false, nil, offset / duration)
        }
        if isJump {
            // Jumps add up, so a jump back cancels the first. One with a far better accuracy is a correction.
            let total = residual + (jump?.offset ?? .zero)
            let isCorrection =
                last.horizontalAccuracy.map {
                    $0 > Self.correctionGain * accuracy && residual.length < Self.correctionReach * $0
                } ?? false
            let isReturn =
                believedJump.map {
                    now - $0.time < Self.believedJumpLifetime && (total + $0.offset).length <= tolerance
                } ?? false
            if isReturn { believedJump = nil }
            let isSuspect = total.length > tolerance && !isCorrection && !isReturn && location.quality != .simulated
            jump = isSuspect ? (total, now, location.coordinate) : nil
            jumping = (offset / duration, jumping?.since ?? now)
        } else {
            (trustedVelocity, jumping) = (offset / duration, nil)
            meanVelocity += (trustedVelocity - meanVelocity) / Self.velocitySteps
            forgetOldJump(at: location)
        }
        return Step.Leg(path: path, start: last.timestamp, residual: residual.length, isJump: isJump)
    }

    private mutating func forgetOldJump(at location: Location) {
        guard let (offset, time, landing) = jump else { return }
        let hasMoved = landing.distance(to: location.coordinate) > Self.standingRadius
        guard location.timestamp - time > (hasMoved ? Self.doubtTime : Self.standingDoubtTime) else { return }
        (jump, believedJump) = (nil, (offset, time))
    }

    /// Doppler speed is measured apart from the position, and a reflection hardly moves it.
    private static func reportedVelocity(_ first: Location, _ second: Location, along path: Geodesic) -> SIMD2<Double>?
    {
        func velocity(_ fix: Location) -> SIMD2<Double>? {
            fix.speed.map { SIMD2(length: $0, bearing: fix.course ?? path.bearing) }
        }
        guard let before = velocity(first), let after = velocity(second) else { return velocity(second) }
        // The change of velocity may have come at any moment of the step.
        let (change, actual) = (
            after - before, path.offset / max(second.timestamp - first.timestamp, Self.shortestStep)
        )
        let share = change == .zero ? 0 : ((actual - before) * change).sum() / (change * change).sum()
        return before + change * min(max(share, 0), 1)
    }
}
