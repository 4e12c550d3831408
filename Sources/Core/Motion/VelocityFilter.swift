import Geodesy
import Glibc

/// Smooths the velocity by the positions and the one by Doppler alike, so that the two can be compared.
struct VelocityFilter {
    /// What one step adds. Velocities are m/s east and north.
    struct Sample {
        /// How the receiver really moved. Nil if Doppler cannot tell, as under way, where it lags and turns cut corners.
        let trueVelocity: SIMD2<Double>?
        /// The smoothed movement that Doppler does not explain.
        let unexplained: SIMD2<Double>
        /// The most m/s of that which can be wander.
        let mostWander: Double
        /// The m/s of it that Doppler's own faults may cause.
        let allowance: Double
        /// Metres by which the step left the smoothed track.
        let scatter: SIMD2<Double>
        let isUnderWay: Bool
    }

    /// Two running means in a row, which leave little of the scatter.
    private struct Smoothed {
        var once = SIMD2<Double>.zero
        var twice = SIMD2<Double>.zero

        mutating func add(_ value: SIMD2<Double>, weight: Double) {
            once += (value - once) * weight
            twice += (once - twice) * weight
        }
    }

    /// Seconds: the time constant of each mean.
    static let smoothingTime = 5.0
    /// Seconds over which `peakSpeed` fades, and over which `speedNoise` is averaged.
    private static let peakTime = 20.0
    private static let speedNoiseTime = 60.0
    /// The share of the recent speed by which Doppler may be off.
    private static let dopplerError = 0.1
    /// The m/s above which wander is lost in the receiver's own movement, with Doppler and without.
    private static let fastestWithDoppler = 3.0
    private static let fastestWithoutDoppler = 0.5

    /// Wander is at most this many times the positions' own speed, so a wrong speed beside a steady position is none.
    private static let trackMultiple = 4.0

    /// Whether the receiver has ever reported a speed above zero.
    private(set) var hasDoppler = false
    /// The m/s that the positions and Doppler both bear out.
    private(set) var speed = 0.0
    private var track = Smoothed()
    private var doppler = Smoothed()
    private var meanSpeed = 0.0
    /// The mean square of the change in speed from fix to fix.
    private var speedNoise = 0.0
    private var peakSpeed = 0.0

    mutating func forget() { (track, doppler, meanSpeed, speed) = (Smoothed(), Smoothed(), 0, 0) }

    mutating func add(_ movement: Movement, isJump: Bool) -> Sample {
        let weight = 1 - exp(-movement.duration / Self.smoothingTime)
        let reported = movement.hasCourses ? movement.velocities.map { ($0.first + $0.second) / 2 } : nil
        let velocity = isJump ? reported ?? track.once : movement.velocity
        track.add(velocity, weight: weight)
        let scatter = (velocity - track.once) * movement.duration
        peakSpeed /= 1 + movement.duration / Self.peakTime
        hasDoppler = hasDoppler || movement.speeds?.second ?? 0 > 0
        guard hasDoppler, let (before, after) = movement.speeds else {
            speed = track.twice.length
            peakSpeed = max(peakSpeed, speed)
            return Sample(
                trueVelocity: nil, unexplained: track.twice,
                mostWander: peakSpeed < Self.fastestWithoutDoppler ? speed : 0, allowance: 0, scatter: scatter,
                isUnderWay: speed >= MotionEstimator.standingSpeed)
        }
        meanSpeed += ((before + after) / 2 - meanSpeed) * weight
        speedNoise +=
            ((after - before) * (after - before) - speedNoise) * min(movement.duration / Self.speedNoiseTime, 1)
        let trueVelocity = reported ?? velocity * shareExplainedBySpeed
        doppler.add(trueVelocity, weight: weight)
        let (dopplerSpeed, trackSpeed) = (doppler.once.length, track.twice.length)
        speed = min(after, dopplerSpeed, track.once.length)
        peakSpeed = max(peakSpeed, doppler.twice.length)
        let isSlow = dopplerSpeed < MotionEstimator.standingSpeed
        return Sample(
            trueVelocity: isSlow ? trueVelocity : nil, unexplained: track.twice - doppler.twice,
            mostWander: max(peakSpeed, meanSpeed) < Self.fastestWithDoppler ? Self.trackMultiple * trackSpeed : 0,
            allowance: Self.dopplerError * peakSpeed, scatter: scatter,
            isUnderWay: !isSlow && trackSpeed >= MotionEstimator.standingSpeed)
    }

    /// Many receivers give no course while they are slow. Their speed, less its noise, still says how much of the
    /// movement is real.
    private var shareExplainedBySpeed: Double {
        let (real, seen) = (max(meanSpeed * meanSpeed - speedNoise, 0).squareRoot(), track.once.length)
        return real < seen ? real / seen : real > 0 ? 1 : 0
    }
}
