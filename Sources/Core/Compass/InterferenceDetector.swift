import Geodesy
import LocationSupport

/// Tells a disturbed field from the normal one.
struct InterferenceDetector {
    /// An uncalibrated sensor has no known normal, so a change that lasts this many seconds becomes it.
    private static let timeToRelearn = 120.0

    /// What an uncalibrated sensor has read. Its own iron makes the strength vary as it turns.
    private struct Habit {
        var strengths: ClosedRange<Double>
        /// A turn about the vertical leaves this alone, iron or no iron.
        var vertical: Double
        var up: Vector
        var confirmed: Uptime
        /// The 30° sectors in which it has agreed with the model. Iron can do so by chance, but only at two headings.
        var agreements: Set<Int> = []
        /// Samples that were a little off, as iron makes them on the way round. A passing magnet skips that.
        var doubts = 0

        var isClean: Bool { agreements.count >= 6 || (!agreements.isEmpty && doubts < 3) }
    }

    private var habit: Habit?

    /// Nil if the field is normal.
    static func complaint(
        about field: Attitude, strength: Double, dip: Double?, tolerance: (strength: Double, dip: Double)
    ) -> String? {
        if abs(field.strength / strength - 1) > tolerance.strength {
            return "the field is too \(field.strength > strength ? "strong" : "weak")"
        }
        return dip.flatMap { abs(field.dip - $0) > tolerance.dip ? "the field's dip is not the Earth's" : nil }
    }

    mutating func complaint(aboutUncalibrated field: Attitude, up: Vector, earth: MagneticField?, now: Uptime)
        -> String?
    {
        var known =
            habit.flatMap { now - $0.confirmed < Self.timeToRelearn ? $0 : nil }
            ?? Habit(strengths: field.strength...field.strength, vertical: field.vertical, up: up, confirmed: now)
        if let earth {
            func departure(_ tolerance: (Double, Double)) -> String? {
                Self.complaint(about: field, strength: earth.strength, dip: earth.dip, tolerance: tolerance)
            }
            if known.isClean, let complaint = departure((0.25, 15)) { return complaint }
            if departure((0.08, 4)) != nil {
                known.doubts += 1
            } else if known.doubts < 3 {
                known.agreements.insert(Int(field.magneticHeading / 30))
                known.doubts = 0
            }
        }
        if up.angle(to: known.up) > 8 { (known.up, known.vertical) = (up, field.vertical) }
        // Iron may have cancelled much of the field so far. Far less than any on Earth is a misstated scale.
        let usual = max(known.strengths.upperBound, known.strengths.upperBound > 5 ? 50 : 0)
        if field.strength > 1.7 * usual { return "the field is too strong" }
        if field.strength < 0.3 * known.strengths.lowerBound { return "the field is too weak" }
        if abs(field.vertical - known.vertical) > 0.25 * usual { return "the field's dip has changed" }
        known.strengths =
            min(known.strengths.lowerBound, field.strength)...max(known.strengths.upperBound, field.strength)
        known.vertical += (field.vertical - known.vertical) * min((now - known.confirmed) / 30, 0.05)
        known.confirmed = now
        habit = known
        return nil
    }
}
