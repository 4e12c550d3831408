import Geodesy
import LocationModel

/// A fix, and how the receiver got there.
package struct Step {
    package let location: Location
    /// The way from the last fix; nil where none may be inferred.
    let leg: Leg?
    /// The size in metres of a recent jump that no motion explains, such as a reflected signal causes.
    let doubt: Double
    /// Metres travelled so far, jumps and gaps included.
    let odometer: Double
    /// Whether the fix is near the last one, or after a restart near the place of rest.
    let isNearLast: Bool

    struct Leg {
        let path: Geodesic
        let start: Timestamp
        /// How far the leg's end lies from where the motion pointed.
        let surprise: Double
        let isJump: Bool
    }

    /// The time at a fraction of the leg.
    func time(at fraction: Double) -> Timestamp {
        leg.map { $0.start + (location.timestamp - $0.start) * fraction } ?? location.timestamp
    }
}

/// Tells movement from jumps, by comparing each step with the reported velocity and with the steps before.
package struct Track {
    /// How long a jump is held against the fixes that follow it.
    static let doubtTime = 12.0
    /// The distance within which a receiver has not gone anywhere.
    static let nearby = 100.0

    private var last: Location?
    private var isBroken = false
    private var lastPlace: Coordinate?
    private var trustedVelocity = SIMD2<Double>.zero
    private var lastVelocity: SIMD2<Double>?
    private var jump: (offset: SIMD2<Double>, time: Timestamp)?
    private var odometer = 0.0

    package init(restingAt place: Coordinate? = nil) { lastPlace = place }

    /// Nil for a fix that was not measured, on which nothing may be decided.
    package mutating func step(to fix: Fix) -> Step? {
        let location = fix.location
        guard location.quality != .deadReckoning else {
            isBroken = true
            return nil
        }
        let path = Geodesic(from: lastPlace ?? location.coordinate, to: location.coordinate)
        odometer += path.distance
        var leg: Step.Leg?
        if let last, fix.continuesPath, !isBroken {
            leg = judge(path, from: last, to: location)
        } else {
            (trustedVelocity, lastVelocity, jump) = (.zero, nil, nil)
        }
        (last, lastPlace, isBroken) = (location, location.coordinate, false)
        return Step(
            location: location, leg: leg, doubt: jump?.offset.length ?? 0, odometer: odometer,
            isNearLast: path.distance <= Self.nearby + location.assumedAccuracy)
    }

    private mutating func judge(_ path: Geodesic, from last: Location, to location: Location) -> Step.Leg {
        let duration = max(location.timestamp - last.timestamp, 0.001)
        let offset = path.offset
        // Noise, and what half a g of braking or turning does in that time.
        let slack =
            max(3, 2.5 * min(location.horizontalAccuracy ?? 4, last.horizontalAccuracy ?? 4)) + 2 * duration * duration
        var unexplained = offset - trustedVelocity * duration
        if let reported = Self.reportedVelocity(last, location, along: path),
            (offset - reported * duration).length < unexplained.length
        {
            unexplained = offset - reported * duration
        }
        // The same large step twice is movement, whatever the receiver says its speed is.
        if unexplained.length > slack, let lastVelocity, path.distance > slack,
            (offset - lastVelocity * duration).length <= max(slack, path.distance / 4)
        {
            (unexplained, jump) = (offset - lastVelocity * duration, nil)
            trustedVelocity = offset / duration
        } else if unexplained.length > slack {
            // A jump back cancels the jump out.
            let total = unexplained + (jump?.offset ?? .zero)
            jump = total.length > slack && location.quality != .simulated ? (total, location.timestamp) : nil
            lastVelocity = offset / duration
            return Step.Leg(path: path, start: last.timestamp, surprise: unexplained.length, isJump: true)
        } else {
            trustedVelocity = offset / duration
        }
        lastVelocity = trustedVelocity
        if let time = jump?.time, location.timestamp - time > Self.doubtTime { jump = nil }
        return Step.Leg(path: path, start: last.timestamp, surprise: unexplained.length, isJump: false)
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
