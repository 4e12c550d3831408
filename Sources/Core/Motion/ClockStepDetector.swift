import LocationModel
import LocationSupport
import Positioning

/// Notices when the fixes' time leaps only because the system clock was set, so that the leap is not taken for a stay.
///
/// A fixed position is stamped with the system's time, so it leaps as far as the clock does. A stream with no date, or
/// one that has lost 1024 weeks, takes its date from the system, so it leaps by whole days.
package struct ClockStepDetector {
    /// Seconds up to which a leap is ignored, and by which two leaps may differ and still be the same.
    private static let tolerance = 10.0

    /// How far each clock was ahead of the uptime at the last fix.
    private var leads: (system: Double, fix: Double)?
    /// A fix that was under way when the clock was set still has the old time, so the next may be the one to leap.
    private var previousSystemLeap = 0.0

    package init() {}

    /// The seconds to add to earlier times so that they compare with this fix's.
    package mutating func shift(at fix: Fix, now: Now) -> Double? {
        let epoch = Timestamp(milliseconds: 0)
        let new = (
            system: now.wall - epoch - now.uptime.seconds, fix: fix.location.timestamp - epoch - fix.arrival.seconds
        )
        let old = leads ?? new
        let (leap, systemLeap) = (new.fix - old.fix, new.system - old.system + previousSystemLeap)
        (leads, previousSystemLeap) = (new, new.system - old.system)
        guard min(abs(leap), abs(systemLeap)) > Self.tolerance else { return nil }
        let isWholeDays = abs(leap.remainder(dividingBy: 86_400)) <= Self.tolerance
        guard isWholeDays || abs(leap - systemLeap) <= Self.tolerance else { return nil }
        previousSystemLeap = 0
        return leap
    }
}
