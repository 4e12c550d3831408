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

    /// The model's trend is followed for a further ten years either way. Beyond that the clock is more likely wrong.
    package init(at place: Coordinate, height: Double = 0, year: Double) {
        let year = min(max(year, Self.validYears.lowerBound - 10), Self.validYears.upperBound + 10)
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
