import Geodesy
import LocationModel
import LocationSupport

/// A range of longitude (x) and latitude (y). Longitudes run on past ±180 where it crosses the antimeridian.
struct Box: Sendable {
    var low: SIMD2<Double>
    var high: SIMD2<Double>

    init(_ first: SIMD2<Double>, _ second: SIMD2<Double>) {
        low = pointwiseMin(first, second)
        high = pointwiseMax(first, second)
    }

    /// Holds every point within `radius` metres of `center`.
    init(around center: Coordinate, radius: Double) {
        // No degree of latitude is shorter than this.
        let height = radius / 110_500
        let farthest = abs(center.latitude) + height
        let width =
            farthest >= 90 ? 180 : min(radius / Coordinate(latitude: farthest, longitude: 0).metresPerDegree.x, 180)
        self.init(center.planar - SIMD2(width, height), center.planar + SIMD2(width, height))
    }

    var size: SIMD2<Double> { high - low }

    func union(_ other: Box) -> Box { Box(pointwiseMin(low, other.low), pointwiseMax(high, other.high)) }

    func touches(_ other: Box) -> Bool {
        guard low.y <= other.high.y, other.low.y <= high.y else { return false }
        return abs(((low.x + high.x - other.low.x - other.high.x) / 2).signedDegrees) <= (size.x + other.size.x) / 2
    }
}
