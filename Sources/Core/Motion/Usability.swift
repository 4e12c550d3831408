import Positioning

/// Which fixes are good enough to watch regions by, and how long one lasts.
@usableFromInline
package enum Usability {
    /// Beyond this many metres the margin is wider than the regions that people set alarms on.
    @usableFromInline package static var worstAccuracy: Double { FixGrade.worstUsableAccuracyInMeters }
    /// Metres that stand for an accuracy which is neither stated nor yet measured.
    static let unknownAccuracy = 10.0

    /// An estimate may be off by this many accuracies. Of real Wi-Fi scans, 99% are placed within it.
    package static let estimateErrorMultiple = 3.0

    /// Seconds without a usable fix that are always borne.
    package static let shortestTimeout = 4.0
    /// A slow receiver may miss one fix, but only within the 10 s of the guarantee.
    private static let timeoutInPeriods = 2.5
    private static let longestTimeout = 9.5
    /// One that is slower still must not count as blind between two fixes.
    private static let leastTimeoutInPeriods = 1.25

    package static func timeout(period: Double) -> Double {
        max(shortestTimeout, min(timeoutInPeriods * period, longestTimeout), leastTimeoutInPeriods * period)
    }
}

extension Fix {
    /// Metres that crossings are judged with.
    @usableFromInline package var accuracy: Double { location.horizontalAccuracy ?? Usability.unknownAccuracy }

    /// Metres by which it may lie from a place without having left it.
    package var leeway: Double {
        location.assumedAccuracy * (origin == .estimate ? Usability.estimateErrorMultiple : 1)
    }
}
