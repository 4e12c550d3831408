import Geodesy
import Glibc
import LocationSupport

/// Averages headings as unit vectors, so that 359° and 1° give 0°. Headings older than the window have no weight.
struct HeadingSmoother {
    /// In seconds.
    private static let window = 0.32
    /// The length, in unit vectors, below which their sum has no useful direction.
    private static let shortestSum = 0.5

    private var recent: [(direction: SIMD2<Double>, time: Uptime)] = []

    mutating func smooth(_ degrees: Double, now: Uptime) -> Double {
        recent.removeAll { now - $0.time > Self.window }
        recent.append((SIMD2(length: 1, bearing: degrees), now))
        let sum = recent.reduce(SIMD2<Double>.zero) { $0 + $1.direction }
        // Half-way through an about-turn the directions cancel.
        return sum.length < Self.shortestSum ? degrees : atan2(sum.x, sum.y).degrees.compassDegrees
    }
}
