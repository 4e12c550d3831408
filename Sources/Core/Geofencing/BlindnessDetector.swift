import LocationSupport
import Positioning

/// Notices when no fix is good enough to watch regions by.
package struct BlindnessDetector {
    /// Beyond this many metres the margin is wider than the regions that people set alarms on.
    package static let worstAccuracy = 50.0

    package private(set) var isBlind = false
    /// When to call `expire`; nil while blind or not watching.
    package private(set) var deadline: Uptime?
    /// What was wrong with the last fix, if one came since the last good one.
    package private(set) var complaint: String?

    package init() {}

    /// Blindness lasts through a pause, so that each `blind` has its `resumed`.
    package mutating func setWatching(_ isWatching: Bool, now: Uptime) {
        deadline = isWatching && !isBlind ? deadline ?? now + 4 : nil
    }

    /// Whether this fix ends a blindness.
    package mutating func note(_ fix: Fix) -> Bool {
        if !fix.location.isMeasured {
            complaint = "the receiver has no fix and is dead reckoning"
        } else if fix.location.assumedAccuracy > Self.worstAccuracy {
            complaint = "the fix is too poor to decide on: its accuracy is worse than \(Int(Self.worstAccuracy)) m"
        } else {
            defer { isBlind = false }
            complaint = nil
            deadline = fix.arrival + max(4, 2.5 * fix.period)
            return isBlind
        }
        return false
    }

    /// Whether blindness starts now.
    package mutating func expire(now: Uptime) -> Bool {
        guard let due = deadline, now >= due else { return false }
        (isBlind, deadline) = (true, nil)
        return true
    }

    /// For a blindness that the last run of the daemon reported and did not end.
    package mutating func restoreBlindness() { isBlind = true }
}
