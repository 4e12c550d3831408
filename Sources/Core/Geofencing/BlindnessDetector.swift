import LocationSupport
import Positioning

/// Notices when no fix is good enough to watch regions by.
package struct BlindnessDetector {
    package enum State {
        case seeing, blind
        /// Blind when the last watch ended. The receiver may have been mended since.
        case wasBlind
    }

    /// Beyond this many metres the margin is wider than the regions that people set alarms on.
    package static let worstAccuracy = 50.0
    /// Seconds without a good fix, or this many of the receiver's periods if that is longer.
    private static let timeout = 4.0
    private static let timeoutInPeriods = 2.5

    package private(set) var state: State
    /// What was wrong with the last fix, if one came since the last good one.
    package private(set) var fixProblem: String?
    private var isWatching = false
    private var seesUntil: Uptime?

    package init(wasBlind: Bool = false) { state = wasBlind ? .wasBlind : .seeing }

    /// When to call `becomesBlind`; nil while blind or not watching.
    package var deadline: Uptime? { isWatching && state != .blind ? seesUntil : nil }

    package mutating func setWatching(_ shouldWatch: Bool, now: Uptime) {
        guard shouldWatch != isWatching else { return }
        isWatching = shouldWatch
        if isWatching { seesUntil = max(seesUntil ?? now, now + Self.timeout) } else { fixProblem = nil }
        if state == .blind { state = .wasBlind }
    }

    package mutating func note(_ fix: Fix) {
        if !fix.location.isMeasured {
            fixProblem = "the receiver has no fix and is dead reckoning"
        } else if fix.location.assumedAccuracy > Self.worstAccuracy {
            fixProblem = "the fix is too poor to decide on: its accuracy is worse than \(Int(Self.worstAccuracy)) m"
        } else {
            (state, fixProblem) = (.seeing, nil)
            seesUntil = fix.arrival + max(Self.timeout, Self.timeoutInPeriods * fix.period)
        }
    }

    /// An old blindness stands again as soon as the source is known to fail. A new one always waits for the deadline.
    package mutating func becomesBlind(now: Uptime, hasSourceFailed: Bool) -> Bool {
        guard let deadline, now >= deadline || (state == .wasBlind && hasSourceFailed) else { return false }
        state = .blind
        return true
    }
}
