import LocationProtocol

/// What tells one journal from another, and when that is stored.
///
/// It joins the first commit, so no event is stored without it. A journal of format 1 takes it from its newest event,
/// and so keeps it across restarts even while the disk cannot be written. An empty journal on such a disk gets a new one
/// with each start, which costs its readers nothing. This run joins the stored ones with its first event.
struct JournalIdentity {
    let text: String
    private(set) var runs: JournalRuns
    private var isStored: Bool
    private var isRunStored = false
    private var needsOwnCommit: Bool

    init(of state: StoredState, ifNew random: UInt64) {
        let stored = state.values[StoredKeys.journal.name].flatMap(StoredKeys.journal.decode)
        text = stored ?? String(state.journalFingerprint ?? random, radix: 16)
        isStored = stored != nil
        needsOwnCommit = stored == nil && state.journalFingerprint == nil
        runs = state.values[StoredKeys.journalRuns.name].flatMap(StoredKeys.journalRuns.decode) ?? JournalRuns()
        runs.begin(named: String(random >> 32, radix: 36), after: state.newestSequence)
    }

    /// What to store now that a client knows it. It is asked for once, so a failing disk is not tried for each client.
    mutating func reveal() -> Write? {
        defer { needsOwnCommit = false }
        return needsOwnCommit ? write : nil
    }

    func adding(to writes: [Write]) -> [Write] {
        var all = isStored || writes.isEmpty ? writes : writes + [write]
        if !isRunStored, writes.contains(where: { if case .append = $0 { true } else { false } }) {
            all.append(.setValue(key: StoredKeys.journalRuns.name, StoredKeys.journalRuns.encode(runs)))
        }
        return all
    }

    mutating func noteCommit(hadEvents: Bool) {
        (isStored, needsOwnCommit, isRunStored) = (true, false, isRunStored || hadEvents)
    }

    private var write: Write { .setValue(key: StoredKeys.journal.name, StoredKeys.journal.encode(text)) }
}
