import Access
import LocationProtocol
import LocationSupport
import Monitoring
import SQLite

/// The journal's tables. Each topic of each owner is bounded by itself, so that none can push out another's events.
extension SQLiteDatabase {
    private static let pageLength: Int64 = 256

    /// Returns the sequence number.
    func append(_ entry: JournalEntry, keeping limit: Int) throws(Fault) -> Int64 {
        let (topic, owner) = (Value(entry.event.topic.rawValue), Value(entry.owner.number))
        try run(
            "INSERT INTO journal (topic, owner, line) VALUES (?, ?, ?)", topic, owner,
            .text(entry.event.line(.unmarked)))
        let sequence = lastInsertedRow
        var excess: Int64 = 0
        try run(
            """
            INSERT INTO journal_streams (topic, owner, length) VALUES (?, ?, 1)
            ON CONFLICT (topic, owner) DO UPDATE SET length = length + 1 RETURNING length
            """, topic, owner
        ) { excess = $0.integer(0) - Int64(limit) }
        guard excess > 0 else { return sequence }
        var through: Int64 = 0
        try run(
            "SELECT sequence FROM journal WHERE topic = ? AND owner = ? ORDER BY sequence LIMIT 1 OFFSET ?", topic,
            owner,
            Value(excess - 1)
        ) { through = $0.integer(0) }
        try run("DELETE FROM journal WHERE topic = ? AND owner = ? AND sequence <= ?", topic, owner, Value(through))
        try run(
            "UPDATE journal_streams SET length = ?3, dropped_through = ?4 WHERE topic = ?1 AND owner = ?2", topic,
            owner,
            Value(Int64(limit)), Value(through))
        return sequence
    }

    /// A hash of the newest event; nil if there is none.
    func journalFingerprint() throws(Fault) -> UInt64? {
        var hash: UInt64?
        try run("SELECT sequence || line FROM journal ORDER BY sequence DESC LIMIT 1") { row in
            hash = Fingerprint(of: row.bytes(0)).value
        }
        return hash
    }

    func checkJournal() throws(Fault) {
        try requireNone(
            "the event",
            in: """
                SELECT sequence FROM journal
                WHERE topic NOT IN ('region', 'visit', 'significantChange', 'alarm') OR typeof(owner) != 'integer'
                """)
        try requireNone(
            "the length of the journal",
            in:
                "SELECT topic FROM journal_streams WHERE typeof(length) != 'integer' OR typeof(dropped_through) != 'integer'"
        )
    }

    /// The events' lines are checked here, since checking them all would hold up the start.
    package func page(of topic: Topic, for owner: Owner, after sequence: Int64) throws(Fault) -> JournalPage {
        var (page, rows) = (JournalPage(), 0)
        try run(
            "SELECT dropped_through FROM journal_streams WHERE topic = ? AND owner IN (?, -1) AND dropped_through > ?",
            Value(topic.rawValue), Value(owner.number), Value(sequence)
        ) { (page.hasGap, page.droppedThrough) = (true, max(page.droppedThrough, $0.integer(0))) }
        try run(
            """
            SELECT sequence, line, json_valid(line) AND line GLOB '{?*}' || char(10) FROM (
                SELECT sequence, line FROM journal WHERE topic = ?1 AND owner = ?2 AND sequence > ?3 UNION ALL
                SELECT sequence, line FROM journal WHERE topic = ?1 AND owner = -1 AND sequence > ?3
                ORDER BY sequence LIMIT ?4)
            """, Value(topic.rawValue), Value(owner.number), Value(sequence), Value(Self.pageLength)
        ) { row in
            (page.through, rows) = (row.integer(0), rows + 1)
            guard row.integer(2) == 0 else {
                return page.events.append(.stored(line: row.bytes(1), sequence: row.integer(0)))
            }
            page.hasGap = true
            page.failure = Failure(
                "event \(row.integer(0)) of the journal is damaged, and was left out; check the disk")
        }
        page.isLast = rows < Self.pageLength
        return page
    }
}
