import CGeographic
import Glibc
import LocationModel
import LocationSupport

/// The Earth's field by the World Magnetic Model, in µT and degrees.
package struct MagneticField: Sendable {
    /// East, north and up.
    private let vector: SIMD3<Double>

    /// The five years that the model is made for.
    package static let validYears = locationd_magnetic_epoch()...locationd_magnetic_epoch() + 5
    /// Years before and after those for which the model's trend is followed. Beyond them the clock is more likely
    /// wrong.
    private static let extrapolatedYears = 10.0

    /// `height` is in metres.
    package init(at place: Coordinate, height: Double = 0, year: Double) {
        let year = min(
            max(year, Self.validYears.lowerBound - Self.extrapolatedYears),
            Self.validYears.upperBound + Self.extrapolatedYears)
        var (east, north, up) = (0.0, 0.0, 0.0)
        locationd_magnetic_field(year, place.latitude, place.longitude, height, &east, &north, &up)
        vector = SIMD3(east, north, up) / 1000
    }

    /// East of true north.
    package var declination: Double { atan2(vector.x, vector.y).degrees }
    /// Below the horizontal.
    package var dip: Double { atan2(-vector.z, horizontalStrength).degrees }
    package var horizontalStrength: Double { hypot(vector.x, vector.y) }
    package var strength: Double { hypot(horizontalStrength, vector.z) }
}

extension Timestamp {
    package var fractionalYear: Double { 1970 + secondsSince1970 / (365.2425 * 86_400) }
}
