/// What tells one journal from another, and when that is stored.
///
/// It joins the first commit, so no event is stored without it. A journal of format 1 takes it from its newest event,
/// and so keeps it across restarts even while the disk cannot be written. An empty journal on such a disk gets a new one
/// with each start, which costs its readers nothing.
struct JournalIdentity {
    let text: String
    private var isStored: Bool
    private var needsOwnCommit: Bool

    init(of state: StoredState, ifNew random: UInt64) {
        let stored = state.values[StoredKeys.journal.name].flatMap(StoredKeys.journal.decode)
        text = stored ?? String(state.journalFingerprint ?? random, radix: 16)
        isStored = stored != nil
        needsOwnCommit = stored == nil && state.journalFingerprint == nil
    }

    /// What to store now that a client knows it. It is asked for once, so a failing disk is not tried for each client.
    mutating func reveal() -> Write? {
        defer { needsOwnCommit = false }
        return needsOwnCommit ? write : nil
    }

    func adding(to writes: [Write]) -> [Write] { isStored || writes.isEmpty ? writes : writes + [write] }

    mutating func noteCommit() { (isStored, needsOwnCommit) = (true, false) }

    private var write: Write { .setValue(key: StoredKeys.journal.name, StoredKeys.journal.encode(text)) }
}
