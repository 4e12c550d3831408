import LocationModel
import Positioning

/// A leap of the fixes' clock.
package struct ClockStep {
    /// Seconds around an unconfirmed time within which another is taken to come from the same clock.
    private static let reach = 60.0

    package let seconds: Double
    /// The time before the leap, if no two fixes had agreed on it.
    let unconfirmed: Timestamp?

    package init(seconds: Double, unconfirmed: Timestamp? = nil) {
        (self.seconds, self.unconfirmed) = (seconds, unconfirmed)
    }

    /// An earlier time as it compares with those after the leap. The first fix may be the wrongly dated one, and must
    /// not move the times that were stored before it.
    package func shifted(_ time: Timestamp) -> Timestamp {
        unconfirmed.map { abs(time - $0) > Self.reach } == true ? time : time + seconds
    }
}

/// Notices when the fixes' time leaps although no such time has passed, so that the leap is not taken for a stay.
///
/// That happens when a receiver sends a wrong date, and when the system clock is set under a source that goes by it.
package struct ClockStepDetector {
    /// Seconds up to which a leap is ignored.
    private static let tolerance = 10.0

    private var last: Fix?
    private var isConfirmed = false

    package init() {}

    package mutating func step(at fix: Fix) -> ClockStep? {
        defer { (last, isConfirmed) = (fix, isConfirmed || fix.continuesPath) }
        guard let last, !fix.continuesPath, let seconds = Self.leap(from: last, to: fix) else { return nil }
        return ClockStep(seconds: seconds, unconfirmed: isConfirmed ? nil : last.location.timestamp)
    }

    private static func leap(from last: Fix, to fix: Fix) -> Double? {
        let (stamped, interval) = (fix.location.timestamp - last.location.timestamp, Interval(from: last, to: fix))
        if interval.onlyChangesDate { return stamped - interval.seconds }
        let leap = stamped - interval.waited
        return fix.isLive && last.isLive && (leap > tolerance || stamped < -tolerance) ? leap : nil
    }
}
