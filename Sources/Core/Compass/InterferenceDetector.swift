import Geodesy
import LocationSupport

/// Tells a disturbed field from the normal one.
struct InterferenceDetector {
    /// Seconds after which a lasting change of an uncalibrated sensor's field is taken for its normal field.
    private static let timeToRelearn = 120.0
    /// How far a field may be off the model and still match it: a share of its strength, and degrees of dip.
    private static let matchTolerance = (strength: 0.08, dip: 4.0)
    /// How far off the model the field of a sensor without iron must be to count as disturbed, in the same units.
    private static let disturbanceTolerance = (strength: 0.25, dip: 15.0)
    /// Degrees of heading in one sector.
    private static let sectorWidth = 30.0
    /// Matching sectors that show that the sensor has no iron of its own.
    private static let sectorsToBeClean = 6
    /// Mismatches in a row that show that it has.
    private static let mismatchesOfIron = 3
    /// Degrees of tilt after which the vertical field is learnt anew.
    private static let tiltToReset = 8.0
    /// The Earth's field at middle latitudes, in µT.
    private static let typicalField = 50.0
    /// A sensor that has never read more µT than this has a driver that misstates its scale.
    private static let weakestRealField = 5.0
    /// A field is disturbed above this multiple of the strongest so far.
    private static let tooStrongMultiple = 1.7
    /// A field is disturbed below this multiple of the weakest so far.
    private static let tooWeakMultiple = 0.3
    /// The share of the usual strength by which the vertical field may change.
    private static let verticalTolerance = 0.25
    /// Seconds over which the normal vertical field follows the readings.
    private static let verticalAveragingTime = 30.0
    /// The most weight that one sample has in that average.
    private static let greatestSampleWeight = 0.05

    /// What an uncalibrated sensor has read. Its own iron makes the strength vary as it turns.
    private struct Baseline {
        var strengths: ClosedRange<Double>
        /// The upward part of the field. A turn about the vertical does not change it, even with iron on board.
        var vertical: Double
        var up: Vector
        var confirmed: Uptime
        /// The sectors of heading in which the field has matched the model. With iron it can match at two at most.
        var agreements: Set<Int> = []
        /// Samples in a row that were a little off the model. Iron on board gives many as the sensor turns, whereas a
        /// magnet that comes near takes the field far off at once.
        var mismatches = 0

        /// Whether the sensor seems to have no iron of its own, so that the model says what it should read.
        var isClean: Bool {
            agreements.count >= sectorsToBeClean || (!agreements.isEmpty && mismatches < mismatchesOfIron)
        }
    }

    static let wrongDip = "the field's dip is not the Earth's"

    private var baseline: Baseline?

    /// Nil if the field is normal.
    private static func problem(
        about field: Attitude, strength: Double, dip: Double?, tolerance: (strength: Double, dip: Double)
    ) -> String? {
        if abs(field.strength / strength - 1) > tolerance.strength {
            return "the field is too \(field.strength > strength ? "strong" : "weak")"
        }
        return dip.flatMap { abs(field.dip - $0) > tolerance.dip ? wrongDip : nil }
    }

    mutating func problem(aboutUncalibrated field: Attitude, up: Vector, earth: MagneticField?, now: Uptime)
        -> String?
    {
        var known =
            baseline.flatMap { now - $0.confirmed < Self.timeToRelearn ? $0 : nil }
            ?? Baseline(strengths: field.strength...field.strength, vertical: field.vertical, up: up, confirmed: now)
        if let earth {
            func departure(_ tolerance: (Double, Double)) -> String? {
                Self.problem(about: field, strength: earth.strength, dip: earth.dip, tolerance: tolerance)
            }
            if known.isClean, let problem = departure(Self.disturbanceTolerance) { return problem }
            if departure(Self.matchTolerance) != nil {
                known.mismatches += 1
            } else if known.mismatches < Self.mismatchesOfIron {
                known.agreements.insert(Int(field.magneticHeading / Self.sectorWidth))
                known.mismatches = 0
            }
        }
        if up.angle(to: known.up) > Self.tiltToReset { (known.up, known.vertical) = (up, field.vertical) }
        // Iron may have cancelled much of the field so far, so a typical one is allowed for, unless the scale is wrong.
        let usual = max(
            known.strengths.upperBound, known.strengths.upperBound > Self.weakestRealField ? Self.typicalField : 0)
        if field.strength > Self.tooStrongMultiple * usual { return "the field is too strong" }
        if field.strength < Self.tooWeakMultiple * known.strengths.lowerBound { return "the field is too weak" }
        if abs(field.vertical - known.vertical) > Self.verticalTolerance * usual {
            return "the field's dip has changed"
        }
        known.strengths =
            min(known.strengths.lowerBound, field.strength)...max(known.strengths.upperBound, field.strength)
        let weight = min((now - known.confirmed) / Self.verticalAveragingTime, Self.greatestSampleWeight)
        known.vertical += (field.vertical - known.vertical) * weight
        known.confirmed = now
        baseline = known
        return nil
    }
}
