import Glibc
import LocationModel

/// The direction of the device's y axis, from the field and from which way is up.
package struct Attitude {
    package let magneticHeading: Double

    /// Nil if the field has no horizontal part.
    package init?(field: Vector, up: Vector = Vector(0, 0, 1)) {
        let east = field.cross(up / up.length)
        guard east.length > 0 else { return nil }
        magneticHeading = atan2(east.y, (up / up.length).cross(east).y).degrees.compassDegrees
    }
}
