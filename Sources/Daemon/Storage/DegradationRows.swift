import Access
import LocationModel
import LocationSupport
import Monitoring
import SQLite

/// The table of each `degraded` that has had no `restored`. It changes only with the journal, so the two agree.
extension SQLiteDatabase {
    func updateDegradations(for entry: JournalEntry, sequence: Int64) throws(Fault) {
        let owner = Value(entry.owner.number)
        if case .degraded(let identifier, let reason, let since) = entry.event {
            try run(
                "REPLACE INTO degradations VALUES (?, ?, ?, ?, ?)", owner, Value(identifier), Value(reason),
                Value(since.milliseconds), Value(sequence))
        } else if case .restored(let identifier, _, _) = entry.event {
            try run("DELETE FROM degradations WHERE owner = ? AND identifier = ?", owner, Value(identifier))
        }
    }

    func degradations() throws(Fault) -> [Degradation] {
        var all: [Degradation] = []
        try run(
            """
            SELECT owner, identifier, reason, since, sequence,
                typeof(owner) = 'integer' AND typeof(since) = 'integer' AND typeof(sequence) = 'integer'
            FROM degradations ORDER BY sequence
            """
        ) { row throws(Fault) in
            guard row.integer(5) != 0, let owner = Owner(stored: row.integer(0)) else {
                throw .damage("the degraded state of \(row.text(1).quoted) is unreadable")
            }
            all.append(
                Degradation(
                    of: RegionKey(row.text(1), of: .owner(owner)), reason: row.text(2),
                    since: Timestamp(milliseconds: row.integer(3)), sequence: row.integer(4)))
        }
        return all
    }
}
