import LocationSupport
import Motion
import Positioning

/// Notices when regions cannot be watched: no fix is good enough, or an event is overdue and cannot be confirmed.
@usableFromInline
package struct BlindnessDetector {
    @usableFromInline
    package enum State {
        case seeing, blind
        /// Blind when the last watch ended. The receiver may have been mended since.
        case wasBlind
    }

    package static var worstAccuracy: Double { Usability.worstAccuracy }

    package private(set) var state: State
    /// What was wrong with the last fix, if one came since the last good one.
    package private(set) var fixProblem: String?
    private var isWatching = false
    private var seesUntil: Uptime?
    private var stuckPosition = StuckPositionDetector()

    package init(wasBlind: Bool = false) { state = wasBlind ? .wasBlind : .seeing }

    /// When to call `becomesBlind`; nil while blind or not watching.
    @usableFromInline package var deadline: Uptime? { isWatching && state != .blind ? seesUntil : nil }

    package mutating func setWatching(_ shouldWatch: Bool, now: Uptime) {
        guard shouldWatch != isWatching else { return }
        isWatching = shouldWatch
        if isWatching { seesUntil = max(seesUntil ?? now, now + Usability.shortestTimeout) } else { fixProblem = nil }
        if state == .blind { state = .wasBlind }
    }

    /// `eventDue` is when an event must have come, if fixes lie far past a boundary. A blindness lasts until it has,
    /// or the subscriber would have neither.
    package mutating func note(_ fix: Fix, eventDue: Uptime?) {
        if !fix.location.isMeasured {
            fixProblem = "the receiver has no fix and is dead reckoning"
        } else if fix.location.assumedAccuracy > Self.worstAccuracy {
            fixProblem = "the fix is too poor to decide on: its accuracy is worse than \(Int(Self.worstAccuracy)) m"
        } else if fix.isDisputed {
            seesUntil = seesUntil.map { min($0, eventDue ?? $0) }
            fixProblem =
                "two receivers in one stream lie far apart, and either may be right; check your position, and keep "
                + "the wrong one's sentences out of the stream"
        } else if stuckPosition.isStuck(fix) {
            fixProblem =
                "the position does not change although the receiver says that it is under way; restart the receiver "
                + "and whatever relays it"
        } else {
            let timeout = fix.arrival + Usability.timeout(period: fix.period)
            seesUntil = min(timeout, eventDue ?? timeout)
            guard eventDue != nil else {
                (state, fixProblem) = (.seeing, nil)
                return
            }
            fixProblem =
                "the receiver may be far past a region's boundary, but its fixes are too few, too poor or too much "
                + "at odds to confirm that; check your position"
        }
    }

    package mutating func noteIgnoredEstimate() {
        fixProblem = "the position comes only from Wi-Fi or a cell, which does not count while an alarm is set"
    }

    /// An old blindness stands again as soon as the source is known to fail. A new one always waits for the deadline.
    package mutating func becomesBlind(now: Uptime, hasSourceFailed: Bool) -> Bool {
        guard let deadline, now >= deadline || (state == .wasBlind && hasSourceFailed) else { return false }
        state = .blind
        return true
    }
}
