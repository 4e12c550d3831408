import LocationSupport
import SQLite

/// The database as a whole, wherever it is kept.
extension SQLiteDatabase {
    /// Anything that cannot be read is damage. Taking it for absent could undo a denial, or silence a region.
    package func readState() throws(Fault) -> StoredState {
        try run("PRAGMA quick_check(1)") { row throws(Fault) in
            guard row.text(0) == "ok" else { throw .damage(row.text(0)) }
        }
        try checkJournal()
        var state = StoredState()
        let format = try integer("PRAGMA user_version")
        state.regions = try regions(inFormat: format)
        if format >= 2 { state.degradations = try degradations() }
        if format >= 3 { state.alarms = try alarms() }
        try run("SELECT key, value FROM settings") { row throws(Fault) in
            let (name, text) = (row.text(0), row.text(1))
            guard StoredKeys.isReadable(text, as: name) else { throw .damage("the value \(name.quoted) is unreadable") }
            state.values[name] = text
        }
        state.newestSequence = try integer("SELECT seq FROM sqlite_sequence WHERE name = 'journal'")
        if state.values[StoredKeys.journal.name] == nil { state.journalFingerprint = try journalFingerprint() }
        return state
    }

    /// All or nothing. Returns the sequence numbers of the journal entries.
    package func commit(_ writes: [Write], journalLimit: Int) throws(Fault) -> [Int64] {
        try transaction { () throws(Fault) in
            var sequences: [Int64] = []
            for write in writes {
                switch write {
                case .region(.put(let stored)): try put(stored)
                case .region(.delete(let row)): try run("DELETE FROM regions WHERE id = ?", .integer(row))
                case .region(.setMemory(let row, let memory)): try set(memory, row: row)
                case .append(let entry):
                    let sequence = try append(entry, keeping: journalLimit)
                    try updateDegradations(for: entry, sequence: sequence)
                    try updateAlarms(for: entry)
                    sequences.append(sequence)
                case .setValue(let key, nil): try run("DELETE FROM settings WHERE key = ?", .init(key))
                case .setValue(let key, let value):
                    try run("REPLACE INTO settings VALUES (?, ?)", .init(key), .init(value))
                }
            }
            return sequences
        }
    }

    /// `query` finds the rows that are unreadable, and `what` names one.
    func requireNone(_ what: String, in query: String) throws(Fault) {
        try run(query + " LIMIT 1") { row throws(Fault) in throw .damage("\(what) \(row.text(0).quoted) is unreadable")
        }
    }
}
