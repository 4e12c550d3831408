import Geodesy

/// Measures a receiver's error from the movement of its fixes that nothing explains.
///
/// Wander shows as an unexplained velocity that keeps changing. A steady one is a fault of Doppler, or a drag too slow
/// for it to report. Scatter shows as steps that each undo the one before.
struct WanderMeter {
    /// Metres: the accuracy of an ordinary fix under an open sky. None is measured as better, since a receiver that
    /// holds its position still shows no wander at all.
    static let usualAccuracy = 4.0
    /// The 68% error of a receiver is about what its wander covers in this many seconds. Real ones range from 30 to 70.
    private static let wanderTime = 40.0
    /// The square of the 68% radius, in mean squares of a round error.
    private static let squaredRadius = 1.14
    /// Seconds over which a velocity must last to count as steady.
    private static let steadyTime = 120.0
    /// Seconds over which the errors are averaged: at first, and in the long run.
    private static let shortestMemory = 40.0
    private static let longestMemory = 400.0
    /// Seconds of fixes after which the accuracy is known.
    private static let learningTime = 30.0
    /// No sample counts as more than this many times the present accuracy.
    private static let largestSampleMultiple = 8.0

    private var seconds = 0.0
    private var steadyVelocity = SIMD2<Double>.zero
    private var lastScatter = SIMD2<Double>.zero
    /// Mean squares in m², as they would be for a fix that states the usual accuracy.
    private var wander = 0.0
    private var scatter = 0.0
    /// Metres for such a fix.
    private var measured = 0.0

    /// Nil while it is not known.
    func accuracy(stated: Double?) -> Double? {
        guard let stated else { return seconds >= Self.learningTime ? max(measured, Self.usualAccuracy) : nil }
        return max(stated, measured * Self.scale(for: stated))
    }

    mutating func add(_ sample: VelocityFilter.Sample, of movement: Movement) {
        let (duration, scale) = (movement.duration, Self.scale(for: movement.second.statedAccuracy))
        steadyVelocity += (sample.unexplained - steadyVelocity) * min(duration / Self.steadyTime, 1)
        let speed = min((sample.unexplained - steadyVelocity).length - sample.allowance, sample.mostWander)
        let limit = Self.largestSampleMultiple * max(movement.second.accuracy / scale, Self.usualAccuracy)
        let metres = min(max(speed, 0) * Self.wanderTime / scale, limit)
        seconds = min(seconds + duration, Self.longestMemory)
        let weight = min(duration / max(seconds, Self.shortestMemory), 1)
        wander += (metres * metres - wander) * weight
        // Speeding up makes steps miss alike, which would hide the scatter for long after.
        let undone = max(
            -sample.scatter.dot(lastScatter) / (scale * scale), -Self.usualAccuracy * Self.usualAccuracy - wander)
        scatter = max(scatter + (undone - scatter) * weight, 0)
        lastScatter = sample.scatter
        // Some of the scatter gets through the smoothing, and would be counted again as wander.
        let smoothing = VelocityFilter.smoothingTime
        let leak =
            min(duration, smoothing) * Self.wanderTime * Self.wanderTime / (4 * smoothing * smoothing * smoothing)
        measured = (max(wander - leak * scatter, 0) + Self.squaredRadius * scatter).squareRoot()
    }

    /// Errors grow with HDOP, but less than it says, since a weak signal comes on top.
    private static func scale(for stated: Double?) -> Double { stated.map { ($0 / usualAccuracy).squareRoot() } ?? 1 }
}
