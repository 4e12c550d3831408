import Access
import CSQLite
import Delivery
import LocationProtocol
import LocationSupport
import Monitoring
import Motion
import SQLite
import Storage

/// A real SQLite database in memory that outlives each process, behind a disk that can be slow or full.
final class Disk: Persistence, @unchecked Sendable {
    enum Speed { case fast, slow, stuck }

    var speed = Speed.fast
    var isFull = false
    /// Called with what a commit holds, and with its sequence numbers unless it failed.
    var onCommit: ([Write], [Int64]?) -> Void = { _, _ in }
    /// When the last slow job ends, and the last one that takes so long that its reader may be served out of turn.
    private(set) var slowUntil = 0.0
    private(set) var overdueUntil = -1.0
    private let sql: SQLiteDatabase
    private let timeline: Timeline
    private let dice: Dice

    init(on timeline: Timeline, dice: Dice) throws {
        (self.timeline, self.dice) = (timeline, dice)
        sql = try SQLiteDatabase(path: ":memory:", flags: SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE)
        try sql.migrate()
    }

    func load() throws -> StoredState { try sql.readState() }

    /// Whether a start is refused while one of the stored values is cut short. The value is then put back.
    func refusesDamage() throws -> Bool {
        var keys: [String] = []
        try sql.run("SELECT key FROM settings") { keys.append($0.text(0)) }
        guard let key = dice.any(of: keys) else { return true }
        timeline.count("damaged values")
        try sql.execute("BEGIN")
        try sql.run("UPDATE settings SET value = substr(value, 1, length(value) - 1) WHERE key = ?", .init(key))
        let isRefused = (try? load()) == nil
        try sql.execute("ROLLBACK")
        return isRefused
    }

    func duration(ofJobAt start: Double) -> Double {
        let seconds =
            switch speed {
            case .fast: dice.between(0.002, 0.05)
            case .slow: dice.between(0.5, 2.5)
            case .stuck: dice.between(4, 9)
            }
        if speed != .fast { slowUntil = max(slowUntil, start + seconds) }
        if start + seconds - timeline.now >= JournalCursor.readTimeout { overdueUntil = start + seconds }
        return seconds
    }

    func commit(_ writes: [Write], journalLimit: Int, syncs: Bool) throws(Failure) -> [Int64] {
        guard !isFull else {
            timeline.count("failed commits")
            onCommit(writes, nil)
            throw Failure("the disk is full")
        }
        do {
            let sequences = try sql.commit(writes, journalLimit: journalLimit)
            onCommit(writes, sequences)
            return sequences
        } catch {
            timeline.require(false, "storage: SQLite refused a commit: \(error.message)")
            throw Failure(error.message)
        }
    }

    func page(of topic: Topic, for owner: Owner, after sequence: Int64) -> JournalPage {
        do { return try sql.page(of: topic, for: owner, after: sequence) } catch {
            timeline.require(false, "storage: SQLite refused a read: \(error.message)")
            return JournalPage()
        }
    }

    func lastPlace() -> LastKnownPlace? { nil }
    func keep(lastPlace: LastKnownPlace?) {}
    func sync() {}
    func close() {}
}
