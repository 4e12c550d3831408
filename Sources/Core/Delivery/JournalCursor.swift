import LocationProtocol

/// One subscriber's place in one journaled topic.
///
/// It gets each event once with its sequence, in order: live while it keeps up, and else from the disk. An event that
/// the disk is late with also comes ahead of that, marked as not durable, but only after all that came before it.
/// Those have no sequence yet, so they are told apart by their ordinal, which counts the events of this run.
package struct JournalCursor: Equatable {
    package enum Phase: Equatable {
        case live
        /// Waiting for the subscriber to take what it has been sent.
        case behind
        case reading
        /// The page is overdue. An alarm must not wait for it, so late events go out of turn.
        case readingIsStuck
    }

    /// Beyond this many unsent bytes, events wait on the disk or in the queue until the subscriber reads on.
    package static let mostUnsentBytes = 256 << 10
    /// Seconds after which a read counts as stuck. A database that another program has locked holds one up for 2 s.
    package static let readTimeout = 5.0

    package private(set) var phase: Phase
    /// The newest sequence that the subscriber has been given or has no use for.
    package private(set) var position: Int64
    /// The same among the ordinals of late events.
    package private(set) var latePosition: Int
    /// Where the subscriber's past began; nil if it asked for none.
    package let since: Int64?
    /// Whether it named a sequence that this journal has not reached, and so gets all that there is.
    package let wasPastEnd: Bool
    private let readsJournal: Bool
    /// Late events up to this ordinal went out before it subscribed, so their stored copies are of its past too.
    private let skipsThrough: Int
    private var hasBeenToldOfGap: Bool

    /// `lastAnnounced` is the ordinal of the last event that went out to anybody.
    package init(since: Int64?, readsJournal: Bool, newestSequence: Int64, lastAnnounced: Int) {
        wasPastEnd = since ?? 0 > newestSequence
        self.since = wasPastEnd ? 0 : since
        self.readsJournal = readsJournal
        position = self.since ?? newestSequence
        phase = position == newestSequence ? .live : .behind
        skipsThrough = since == nil ? lastAnnounced : 0
        latePosition = skipsThrough
        hasBeenToldOfGap = wasPastEnd
    }

    /// How to send an event that has just reached the disk. Nil if it has had it, or will read it from there.
    package mutating func stamp(forStored sequence: Int64, ordinal: Int, unsentBytes: Int) -> Stamp? {
        guard readsJournal else { return ordinal > latePosition ? .unmarked : nil }
        guard phase == .live, sequence > position else { return nil }
        guard unsentBytes <= Self.mostUnsentBytes || ordinal <= skipsThrough else {
            phase = .behind
            return nil
        }
        position = sequence
        return ordinal > skipsThrough ? .sequence(sequence) : nil
    }

    /// How to send the next late event after `latePosition`. Nil if it must wait.
    package mutating func stamp(forLate ordinal: Int, unsentBytes: Int) -> Stamp? {
        let isItsTurn = (phase == .live || phase == .readingIsStuck) && unsentBytes <= Self.mostUnsentBytes
        guard isItsTurn || !readsJournal else { return nil }
        latePosition = ordinal
        return readsJournal ? .notDurable : .unmarked
    }

    /// Whether to read the page after `position` now.
    package mutating func beginReading(unsentBytes: Int) -> Bool {
        guard phase == .behind, unsentBytes <= Self.mostUnsentBytes else { return false }
        phase = .reading
        return true
    }

    package mutating func noteReadTimeout() { if phase == .reading { phase = .readingIsStuck } }

    /// Whether to say, before the page's events, that some were skipped.
    package mutating func finishReading(through sequence: Int64?, hasGap: Bool, isLast: Bool) -> Bool {
        defer { hasBeenToldOfGap = false }
        (position, phase) = (sequence ?? position, isLast ? .live : .behind)
        return hasGap && !hasBeenToldOfGap
    }
}
