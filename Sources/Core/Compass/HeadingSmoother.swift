import Geodesy
import Glibc
import LocationSupport

/// Averages directions, not numbers, over a short window: a turn is wholly forgotten once that has passed.
struct HeadingSmoother {
    private static let window = 0.32

    private var recent: [(direction: SIMD2<Double>, time: Uptime)] = []

    mutating func smooth(_ degrees: Double, now: Uptime) -> Double {
        recent.removeAll { now - $0.time > Self.window }
        recent.append((SIMD2(length: 1, bearing: degrees), now))
        let sum = recent.reduce(SIMD2<Double>.zero) { $0 + $1.direction }
        // Half-way through an about-turn the directions cancel.
        return sum.length < 0.5 ? degrees : atan2(sum.x, sum.y).degrees.compassDegrees
    }
}
