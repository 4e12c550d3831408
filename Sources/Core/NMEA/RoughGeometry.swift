import Glibc
import LocationModel
import LocationSupport

extension Coordinate {
    private static let metersPerMinute = 1852.0

    /// The size of the last digit of a latitude whose minutes have this many decimals.
    static func metersInLastDigit(of decimals: Int) -> Double { metersPerMinute * pow(0.1, Double(decimals)) }

    func roughlyMoved(_ meters: Double, toward course: Double) -> Coordinate {
        let degrees = meters / (60 * Self.metersPerMinute)
        return Coordinate(
            latitude: latitude + degrees * cos(course.radians),
            longitude: longitude + degrees * sin(course.radians) / cos(latitude.radians))
    }

    /// Metres east and north, on a plane, which will do to tell nearby positions apart.
    func roughOffset(to other: Coordinate) -> SIMD2<Double> {
        let east = (other.longitude - longitude).signedDegrees * cos(latitude.radians)
        return SIMD2(east, other.latitude - latitude) * (60 * Self.metersPerMinute)
    }

    func roughDistance(to other: Coordinate) -> Double {
        let offset = roughOffset(to: other)
        return (offset * offset).sum().squareRoot()
    }
}
