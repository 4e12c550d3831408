import CGeographic
import Glibc
import LocationModel
import LocationSupport

/// The shortest path between two points on the WGS84 ellipsoid.
package struct Geodesic: Sendable {
    /// Degrees of latitude and of longitude below which a path is worked out on a plane.
    private static let longestPlanarStep = 0.01
    /// Degrees north or south beyond which the meridians converge too fast for that.
    private static let highestPlanarLatitude = 85.0

    package let start: Coordinate
    package private(set) var distance = 0.0
    /// Metres east and north, as seen from the start.
    package private(set) var offset = SIMD2<Double>.zero

    package init(from start: Coordinate, to end: Coordinate) {
        self.start = start
        let step = SIMD2(end.longitude - start.longitude, end.latitude - start.latitude)
        if abs(step.x) < Self.longestPlanarStep, abs(step.y) < Self.longestPlanarStep,
            abs(start.latitude) < Self.highestPlanarLatitude
        {
            // Within a kilometre, the plane at the midpoint is right to a few micrometres and far cheaper.
            let middle = Coordinate(latitude: start.latitude + step.y / 2, longitude: 0)
            let metres = step * middle.metresPerDegree
            // North at the midpoint differs from north at the start by this angle, so small that sin x = x.
            let turn = step.x.radians / 2 * sin(middle.latitude.radians)
            distance = metres.length
            offset = metres * (1 - turn * turn / 2) + SIMD2(-metres.y, metres.x) * turn
        } else {
            var bearing = 0.0
            locationd_geodesic_inverse(
                start.latitude, start.longitude, end.latitude, end.longitude, &distance, &bearing)
            offset = SIMD2(length: distance, bearing: bearing)
        }
    }

    /// At the start, in 0..<360.
    package var bearing: Double { distance == 0 ? 0 : atan2(offset.x, offset.y).degrees.compassDegrees }

    package func point(at fraction: Double) -> Coordinate { start.moved(distance * fraction, toward: bearing) }
}

extension Coordinate {
    package func distance(to other: Coordinate) -> Double { Geodesic(from: self, to: other).distance }

    package func moved(_ distance: Double, toward bearing: Double) -> Coordinate {
        var (endLatitude, endLongitude) = (0.0, 0.0)
        locationd_geodesic_direct(latitude, longitude, bearing, distance, &endLatitude, &endLongitude)
        return Coordinate(latitude: endLatitude, longitude: endLongitude)
    }

    /// The length here of one degree of longitude (x) and of latitude (y).
    package var metresPerDegree: SIMD2<Double> {
        let eccentricitySquared = 0.006_694_379_990_14
        let sine = sin(latitude.radians)
        let flattening = 1 - eccentricitySquared * sine * sine
        let primeVertical = 6_378_137.0.radians / flattening.squareRoot()
        return SIMD2(primeVertical * cos(latitude.radians), primeVertical * (1 - eccentricitySquared) / flattening)
    }
}

extension SIMD2<Double> {
    /// East and north parts.
    package init(length: Double, bearing: Double) {
        self.init(length * sin(bearing.radians), length * cos(bearing.radians))
    }

    @inlinable package var length: Double { (x * x + y * y).squareRoot() }
}
