import Geofencing
import LocationModel
import LocationProtocol
import LocationSupport
import Positioning

/// Says when regions cannot be watched, with one `resumed` for each `blind`, and what a new subscriber is told.
@usableFromInline
package struct BlindnessReporter {
    package enum Change: Equatable {
        case began(Blindness)
        case ended
        /// A blindness from an earlier watch has proved to last.
        case confirmed
    }

    package enum Greeting: Equatable {
        case nothing
        /// Ask again after `confirmed`.
        case undecided
        case tell(JournalEvent)
    }

    /// How far the `blind` event has got.
    private enum Progress {
        case queued, announcedEarly
        case stored(sequence: Int64)
    }

    private var detector: BlindnessDetector
    private var standing: (blindness: Blindness, progress: Progress)?

    package init(restoring blindness: Blindness?) {
        detector = BlindnessDetector(wasBlind: blindness != nil)
        standing = blindness.map { ($0, .stored(sequence: $0.after.map { $0 + 1 } ?? 0)) }
    }

    /// When to call `review`.
    @usableFromInline package var deadline: Uptime? { detector.deadline }

    /// Why regions cannot be watched. A blindness from an earlier watch counts only once it has proved to last.
    package var reason: String? { detector.state == .blind ? standing?.blindness.reason : nil }

    /// How long that has been so. It counts across restarts, or a daemon that keeps crashing would never raise an alarm.
    package func duration(at wall: Timestamp) -> Double {
        reason == nil ? 0 : max(0, standing.map { wall - $0.blindness.since } ?? 0)
    }

    package mutating func setWatching(_ isWatching: Bool, now: Uptime) { detector.setWatching(isWatching, now: now) }

    /// Any good fix ends a blindness, also while nobody watches.
    package mutating func note(_ fix: Fix, eventDue: Uptime? = nil) -> Change? {
        detector.note(fix, eventDue: eventDue)
        return detector.state == .seeing && standing.take() != nil ? .ended : nil
    }

    package mutating func noteIgnoredEstimate() { detector.noteIgnoredEstimate() }

    /// Call it at the deadline, and whenever `sourceProblem` may have changed.
    /// `newestSequence` counts the events that still wait for the disk.
    package mutating func review(now: Now, sourceProblem: String?, newestSequence: @autoclosure () -> Int64)
        -> Change?
    {
        guard detector.becomesBlind(now: now.uptime, hasSourceFailed: sourceProblem != nil) else { return nil }
        guard standing == nil else { return .confirmed }
        let reason = sourceProblem ?? detector.fixProblem ?? "no fix comes from the receiver"
        let blindness = Blindness(reason: reason, since: now.wall, after: newestSequence())
        standing = (blindness, .queued)
        return .began(blindness)
    }

    /// `sequence` is nil if the event went out before it was stored.
    package mutating func noteAnnounced(_ event: JournalEvent, sequence: Int64?) {
        if event == standing?.blindness.event { standing?.progress = sequence.map(Progress.stored) ?? .announcedEarly }
    }

    /// A new subscriber is told that we are blind, unless it has the event itself from the journal.
    package func greeting(since: Int64?, sourceProblem: String?) -> Greeting {
        guard let (blindness, progress) = standing else { return .nothing }
        let hasEvent =
            switch progress {
            case .queued: true
            case .announcedEarly: since != nil
            case .stored(let sequence): sequence > since ?? .max
            }
        guard !hasEvent else { return .nothing }
        guard detector.state == .blind else { return .undecided }
        return .tell(.blind(reason: sourceProblem ?? detector.fixProblem ?? blindness.reason, since: blindness.since))
    }
}
