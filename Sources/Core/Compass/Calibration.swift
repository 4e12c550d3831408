import Geodesy
import Glibc
import LocationSupport

/// The correction for the iron around one sensor. It is stored, so its keys must not change.
package struct Calibration: Sendable, Equatable, Codable {
    /// Degrees to which a dip is limited, since its tangent grows without bound towards 90°.
    private static let steepestDip = 88.0

    /// Hard iron. After a level turn it also holds the Earth's vertical field, which such a turn cannot tell from iron.
    let offset: Vector
    /// Undoes soft iron.
    let matrix: Matrix
    /// The strength of the corrected field in µT, or after a level turn that of its horizontal part.
    let radius: Double
    /// The axis of a level turn; nil if the sensor was tumbled.
    let axis: Vector?
    /// The predicted error of the corrected field, as a share of `radius`.
    let error: Double
    /// In degrees, if the motion showed it.
    let dip: Double?
    /// The model's field where it was made, in µT and degrees. Nil until a position is known.
    package private(set) var earthStrength: Double?
    private var earthDip: Double?

    private enum CodingKeys: String, CodingKey {
        case offset = "offset"
        case matrix = "matrix"
        case radius = "radius"
        case axis = "axis"
        case error = "error"
        case dip = "dip"
        case earthStrength = "earthStrength"
        case earthDip = "earthDip"
    }

    init(offset: Vector, matrix: Matrix, radius: Double, axis: Vector?, error: Double, dip: Double?) {
        (self.offset, self.matrix, self.radius, self.axis, self.error) = (offset, matrix, radius, axis, error)
        self.dip = dip
    }

    package var isLevel: Bool { axis != nil }

    package mutating func anchor(to earth: MagneticField) {
        if earthStrength == nil { (earthStrength, earthDip) = (earth.strength, earth.dip) }
    }

    /// The same for fields that are this many times as large.
    func scaled(by factor: Double) -> Calibration {
        var scaled = Calibration(
            offset: offset * factor, matrix: matrix, radius: radius * factor, axis: axis, error: error, dip: dip)
        (scaled.earthStrength, scaled.earthDip) = (earthStrength, earthDip)
        return scaled
    }

    func correct(_ field: Vector) -> Vector { matrix * (field - offset) + (axis ?? .zero) * levelVertical }

    /// How far two tumbled calibrations differ, measured as `error` is.
    func difference(from other: Calibration) -> Double {
        let inverse = matrix.inverse
        let angles = Vector.evenlySpread.map { other.correct(inverse * ($0 * radius) + offset).angle(to: $0).radians }
        return angles.rootMeanSquare / 2.squareRoot()
    }

    /// The corrected field that is normal here. The dip is nil where nothing tells it.
    func expected(in earth: MagneticField?) -> (strength: Double, dip: Double?) {
        let made = hypot(radius, levelVertical)
        guard let earth, let earthStrength else { return (made, isLevel ? atan2(-levelVertical, radius).degrees : dip) }
        return (made * earth.strength / earthStrength, earth.dip)
    }

    /// Degrees by which the measured dip exceeded the model's during calibration. Steel nearby causes that.
    var localDip: Double { dip.flatMap { dip in earthDip.map { dip - $0 } } ?? 0 }

    /// The Earth's field along the axis of a level turn, in µT. It comes from the measured dip, else from the model's,
    /// else from the guess that there is no iron along the axis.
    private var levelVertical: Double {
        guard let axis else { return 0 }
        return (dip ?? earthDip).map { -radius * tan(min(max($0, -Self.steepestDip), Self.steepestDip).radians) }
            ?? offset.dot(axis)
    }
}
