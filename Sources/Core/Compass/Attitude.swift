import Glibc
import LocationSupport

/// One reading of the sensors, along the board's axes.
package struct CompassSample: Sendable {
    /// In m/s²: from a fifth of gravity to four times it.
    private static let plausibleAccelerations = 2.0...40

    /// In µT, if the driver's scale is right.
    package let field: Vector
    /// In m/s², upward at rest. Nil without an accelerometer.
    package let acceleration: Vector?
    /// The board has an accelerometer, and so may well be tilted, but that could not be read.
    package var hasLostGravity = false

    package init(field: Vector, acceleration: Vector? = nil) {
        self.field = field
        self.acceleration = acceleration
    }

    /// False if the acceleration is too far from gravity to show which way is up.
    package var feelsGravity: Bool { acceleration.map { Self.plausibleAccelerations.contains($0.length) } ?? true }

    var withoutGravity: CompassSample { CompassSample(field: field) }

    /// Without an accelerometer the board is taken to be level.
    var up: Vector { acceleration?.unit ?? .up }
}

/// A field split into its horizontal and its upward part, in µT.
struct Attitude {
    /// Degrees that the y axis lies clockwise of the horizontal field.
    let magneticHeading: Double
    let horizontal: Double
    let vertical: Double

    init(field: Vector, up: Vector) {
        let east = field.cross(up)
        magneticHeading = atan2(east.y, up.cross(east).y).degrees.compassDegrees
        (horizontal, vertical) = (east.length, field.dot(up))
    }

    var strength: Double { hypot(horizontal, vertical) }
    /// Degrees below the horizontal.
    var dip: Double { atan2(-vertical, horizontal).degrees }
}
