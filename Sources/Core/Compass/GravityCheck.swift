import Geodesy

/// Notices an accelerometer that gives gravity the opposite sign, which mirrors every heading.
///
/// Such a sensor makes a level board seem upside down, and the field seem to dip the wrong way.
package enum GravityCheck: Equatable {
    /// The board seems the right way up, or the field's dip confirms that it is not.
    case fine
    /// The board seems upside down, and the field does not show whether it is.
    case doubtful
    case reversed

    /// The board seems upside down if "up" has less than this along z.
    private static let upsideDown = -0.5
    /// Nearer to the magnetic equator than this many degrees of dip, its sign shows nothing.
    private static let leastDip = 20.0
    /// Degrees by which a dip may differ from the model's, or from its opposite, and match it.
    private static let dipTolerance = 18.0

    /// `isFieldTrusted` says that iron cannot be what reverses the dip.
    init(_ sample: CompassSample, dip: Double, earth: MagneticField?, isFieldTrusted: Bool) {
        let seemsUpsideDown = sample.up.z < Self.upsideDown
        let expected = earth.flatMap { abs($0.dip) >= Self.leastDip ? $0.dip : nil }
        func matches(_ sign: Double) -> Bool { expected.map { abs(dip - sign * $0) <= Self.dipTolerance } ?? false }
        if sample.acceleration != nil, matches(-1), seemsUpsideDown || isFieldTrusted {
            self = .reversed
        } else {
            self = seemsUpsideDown && !matches(1) ? .doubtful : .fine
        }
    }

    /// Nil if all is fine. `matrix` is the accelerometer's present one.
    func explanation(matrix: Matrix) -> String? {
        let cure = "put `accelerometer-matrix = \(matrix * -1)` under [compass] in locationd.conf"
        switch self {
        case .fine:
            return nil
        case .doubtful:
            return
                "the accelerometer says that the board is upside down. If it is not, the accelerometer gives gravity "
                + "the opposite sign and headings are mirrored; \(cure). If it is, say so with board-matrix"
        case .reversed:
            return "the field dips the wrong way, which would mirror the heading. If the board lies the right way up "
                + "and away from magnets, the accelerometer gives gravity the opposite sign; \(cure). "
                + "Otherwise set board-matrix and run `locationctl calibrate`"
        }
    }
}
