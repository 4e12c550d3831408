import Geodesy
import Glibc
import LocationModel
import Positioning

/// Tells movement from jumps, by comparing each step with the reported velocity and with the steps before.
package struct MotionEstimator {
    /// How long a jump is held against the fixes that follow it.
    package static let doubtTime = 12.0
    /// A reflection lasts longer where the receiver stays within `standingRadius`, since its geometry does not change.
    package static let standingDoubtTime = 40.0
    private static let standingRadius = 15.0
    /// The distance within which a receiver has not gone anywhere.
    static let nearby = 100.0
    /// The first fixes after a break may be strays, so they have this long to come back to where it began.
    private static let timeToReturn = 5.0
    /// How long steady steps must go on to overrule a receiver that says it stands still.
    private static let timeToOverrule = 4.0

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
    /// The mean of what motion leaves unexplained in a step. Error mostly drifts, so it is far below the accuracy.
    private var roughness = 3.0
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
        let duration = max(now - last.timestamp, 0.001)
        let (offset, accuracy) = (path.offset, location.horizontalAccuracy ?? 4)
        let isStanding = max(last.speed ?? .infinity, location.speed ?? .infinity) < 1
        // Noise, and what half a g of braking or turning does in that time; far less between two standstills.
        let slack = max(3, min(4 * roughness, 5 * accuracy)) + (isStanding ? 0.1 : 2) * duration * duration
        var unexplained = offset - trustedVelocity * duration
        func consider(_ velocity: SIMD2<Double>?) {
            guard let rest = velocity.map({ offset - $0 * duration }), rest.length < unexplained.length else { return }
            unexplained = rest
        }
        consider(meanVelocity)
        consider(Self.reportedVelocity(last, location, along: path))
        roughness += (min(unexplained.length, slack) - roughness) / 16
        var isJump = unexplained.length > slack
        // The same step twice is a change of motion.
        if isJump, let jumping, !isStanding || now - jumping.since >= Self.timeToOverrule,
            (offset - jumping.velocity * duration).length <= max(slack, path.distance / 4)
        {
            consider(jumping.velocity)
            (isJump, jump, meanVelocity) = (false, nil, offset / duration)
        }
        if isJump {
            // A jump back cancels the jump out, and a fix that gets much better has to move.
            let total = unexplained + (jump?.offset ?? .zero)
            let isCorrection = last.horizontalAccuracy.map { $0 > 2 * accuracy && unexplained.length < 3 * $0 } ?? false
            let isReturn = believedJump.map { now - $0.time < 300 && (total + $0.offset).length <= slack } ?? false
            if isReturn { believedJump = nil }
            let isDoubted = total.length > slack && !isCorrection && !isReturn && location.quality != .simulated
            jump = isDoubted ? (total, now, location.coordinate) : nil
            jumping = (offset / duration, jumping?.since ?? now)
        } else {
            (trustedVelocity, jumping) = (offset / duration, nil)
            meanVelocity += (trustedVelocity - meanVelocity) / 4
            forgetOldJump(at: location)
        }
        return Step.Leg(path: path, start: last.timestamp, residual: unexplained.length, isJump: isJump)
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
        let (change, actual) = (after - before, path.offset / max(second.timestamp - first.timestamp, 0.001))
        let share = change == .zero ? 0 : ((actual - before) * change).sum() / (change * change).sum()
        return before + change * min(max(share, 0), 1)
    }
}
