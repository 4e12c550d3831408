import LocationModel

/// The time of a recording as it is played.
package struct ReplayClock {
    /// The pause where the recording's time steps back, and before it starts again.
    package static let restartPauseInSeconds = 1.0
    /// A replay that is later than this, as after a suspend, goes on from the present and does not catch up.
    package static let longestLagInSeconds = 1.0
    /// A longer pause in a recording, such as the night between two tracks, is cut to this.
    private static let longestPauseInSeconds = 60.0

    private var last: (recorded: Timestamp, stamped: Timestamp)?

    package init() {}

    package static func pause(from last: Timestamp, to next: Timestamp) -> Double {
        next < last ? restartPauseInSeconds : min(next - last, longestPauseInSeconds)
    }

    /// Moves an epoch to the present. Epochs keep their spacing, on which filters and regions depend, so a fast replay
    /// runs ahead of the clock. None falls behind it.
    package mutating func restamped(_ report: ReceiverReport, now: Timestamp) -> ReceiverReport {
        guard let recorded = report.time else { return report }
        let due = last.map { $0.stamped + Self.pause(from: $0.recorded, to: recorded) } ?? now
        let stamped = now - due > Self.longestLagInSeconds ? now : due
        last = (recorded, stamped)
        switch report {
        case .fix(var location):
            location.timestamp = stamped
            return .fix(location)
        case .noFix(_, let cause): return .noFix(stamped, cause)
        default: return report
        }
    }

    /// The recording starts again.
    package mutating func rewind() {
        // Any epoch then counts as a step back.
        last?.recorded = Timestamp(milliseconds: .max)
    }
}
