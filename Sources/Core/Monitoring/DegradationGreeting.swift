import LocationProtocol

/// Tells one subscriber of each `degraded` that stands, unless it gets the event itself, live or from the journal.
///
/// It goes one event at a time, since there may be more than a connection can hold.
package struct DegradationGreeting {
    /// It reads the stored events after this sequence; nil if it asked for none.
    private var since: Int64?
    /// It hears the entries of this run that come after this ordinal.
    private let lastAnnounced: Int
    /// The regions still to look at, last first; nil until they have been listed.
    private var pending: [RegionKey]?
    /// So that none is told again when the list is made anew.
    private var told: Set<RegionKey.Holder> = []
    /// The session's own regions whose `degraded` it has heard while the greeting was under way.
    private var heard: Set<String> = []

    package init(since: Int64?, lastAnnounced: Int) { (self.since, self.lastAnnounced) = (since, lastAnnounced) }

    package var isDone: Bool { pending?.isEmpty == true }

    /// For a subscriber whose permission has changed, and which may now hear of its stored regions.
    package func lookingAgain() -> DegradationGreeting {
        var next = self
        if isDone { next.pending = nil }
        return next
    }

    /// The journal no longer has the events up to this sequence.
    package mutating func noteDropped(through sequence: Int64) { since = since.map { max($0, sequence) } }

    /// A `degraded` of a region that ends with the connection has gone out.
    package mutating func noteTold(_ identifier: String) { if !isDone { heard.insert(identifier) } }

    /// Nil if there is no more to tell, or not yet. `holders` are those whose regions the subscriber may hear of.
    package mutating func next(from reporter: DegradationReporter, of holders: [RegionKey.Holder]) -> JournalEvent? {
        if pending == nil {
            let keys = holders.filter { !told.contains($0) }.flatMap(reporter.degradedKeys)
            guard keys.isEmpty || reporter.isCurrent else { return nil }
            pending = keys.reversed()
            told.formUnion(holders)
        }
        while let key = pending?.popLast() {
            if let standing = reporter[key], !hasEvent(standing) { return standing.degradation.event }
        }
        (pending, heard) = ([], [])
        return nil
    }

    private func hasEvent(_ standing: DegradationReporter.Standing) -> Bool {
        let degradation = standing.degradation
        if case .session = degradation.key.holder { return heard.contains(degradation.key.identifier) }
        return standing.ordinal > lastAnnounced || since.map { degradation.sequence ?? .max > $0 } == true
    }
}
