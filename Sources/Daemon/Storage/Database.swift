import CLinux
import CSQLite
import EventLoop
import FoundationEssentials
import Glibc
import LocationProtocol
import LocationSupport
import SQLite

/// The file in the state folder. It blocks, so after the start only the storage thread uses it.
final class Database: @unchecked Sendable {
    static let format: Int64 = 1
    /// "locd"
    private static let applicationID: Int64 = 0x6C6F_6364

    private static let schema = """
        CREATE TABLE regions (
            id INTEGER PRIMARY KEY, owner INTEGER NOT NULL, identifier TEXT NOT NULL,
            latitude REAL, longitude REAL, radius REAL, polygons BLOB,
            notify_on_entry INTEGER NOT NULL, notify_on_exit INTEGER NOT NULL,
            margin REAL, confirm_time REAL, dwell_time REAL, UNIQUE (owner, identifier));
        CREATE TABLE states (region INTEGER PRIMARY KEY, entered_at INTEGER, has_dwelt INTEGER NOT NULL);
        CREATE TRIGGER forget_state AFTER DELETE ON regions BEGIN DELETE FROM states WHERE region = old.id; END;
        CREATE TABLE journal (
            sequence INTEGER PRIMARY KEY AUTOINCREMENT, topic TEXT NOT NULL, owner INTEGER NOT NULL, line TEXT NOT NULL);
        CREATE INDEX journal_by_stream ON journal (topic, owner, sequence);
        CREATE TABLE journal_streams (
            topic TEXT, owner INTEGER, length INTEGER NOT NULL, dropped_through INTEGER NOT NULL DEFAULT 0,
            PRIMARY KEY (topic, owner)) WITHOUT ROWID;
        CREATE TABLE settings (key TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;
        PRAGMA application_id = \(applicationID);
        PRAGMA user_version = \(format);
        """

    private let folder: String
    private let path: String
    private var lock: Descriptor?
    private var reader: SQLiteDatabase?
    private var writer: SQLiteDatabase?

    init(folder: String) {
        self.folder = folder
        path = folder + "/locationd.db"
    }

    /// Reads everything and changes nothing. The file is not made before there is something to keep in it.
    func load() throws(Failure) -> StoredState {
        try? Files.makeFolder(folder, mode: 0o700)
        try claimFolder()
        guard Files.exists(path) else { return StoredState() }
        let isOurs: Bool
        do throws(SQLiteDatabase.Fault) {
            let sql = try openForReading()
            let (found, application) = (
                try sql.integer("PRAGMA user_version"), try sql.integer("PRAGMA application_id")
            )
            let tables = try sql.integer("SELECT count(*) FROM sqlite_schema")
            guard found != 0 || tables > 0 else {
                // SQLite takes a file of one byte for an empty one.
                var file = stat()
                guard stat(path, &file) == 0, file.st_size == 1 else { return StoredState() }
                throw SQLiteDatabase.Fault(code: SQLITE_NOTADB, message: "it is cut short")
            }
            isOurs = application == Self.applicationID
            if isOurs, found <= Self.format {
                reader = sql
                return try Self.read(sql)
            }
        } catch {
            throw Failure(
                error.isDamage
                    ? "\(path) is damaged (\(error.message)) and was left as it is; restore a backup, or move it and its "
                        + "-wal file away to start with no regions"
                    : "cannot read \(path): \(error.message); check its owner and permissions, and the disk")
        }
        guard isOurs else {
            throw Failure(
                "\(path) belongs to another program or is damaged, and was left as it is; name another --state-dir")
        }
        throw Failure(
            "\(path) was written by a newer locationd and was left as it is; upgrade, or name another --state-dir")
    }

    /// All or nothing. Returns the sequence numbers of the journal entries.
    func commit(_ writes: [Write], journalLimit: Int) throws(Failure) -> [Int64] {
        if writer == nil {
            try Files.makeFolder(folder, mode: 0o700)
            try claimFolder()
            // SQLite would let everybody read where we have been.
            guard Files.exists(path) || Descriptor(open(path, O_CREAT | O_WRONLY | O_CLOEXEC, 0o600)) != nil else {
                throw Failure("cannot create \(path)", code: errno, cure: Self.cure)
            }
        }
        do throws(SQLiteDatabase.Fault) {
            let sql = try openForWriting()
            try sql.execute("BEGIN IMMEDIATE")
            var sequences: [Int64] = []
            for write in writes {
                switch write {
                case .putRegion(let stored): try sql.put(stored)
                case .deleteRegion(let row): try sql.run("DELETE FROM regions WHERE id = ?", .integer(row))
                case .setMemory(let row, let memory): try sql.set(memory, row: row)
                case .append(let entry): sequences.append(try sql.append(entry, keeping: journalLimit))
                case .setValue(let key, nil): try sql.run("DELETE FROM settings WHERE key = ?", .init(key))
                case .setValue(let key, let value):
                    try sql.run("REPLACE INTO settings VALUES (?, ?)", .init(key), .init(value))
                }
            }
            try sql.execute("COMMIT")
            return sequences
        } catch {
            // Closing rolls back, and a file opened anew notices that its disk has become writable.
            writer = nil
            let cure =
                switch error.code {
                case SQLITE_BUSY: "end the other program that is writing to it"
                case SQLITE_CORRUPT, SQLITE_NOTADB: "stop the daemon and restore a backup"
                default: Self.cure
                }
            throw Failure("cannot write \(path): \(error.message); \(cure)")
        }
    }

    func page(of topic: Topic, for owner: Owner, after sequence: Int64) throws(Failure) -> JournalPage {
        guard Files.exists(path) else { return JournalPage() }
        do throws(SQLiteDatabase.Fault) {
            if writer == nil, reader == nil { reader = try openForReading() }
            guard let sql = writer ?? reader, try sql.integer("PRAGMA user_version") > 0 else { return JournalPage() }
            return try sql.page(of: topic, for: owner, after: sequence)
        } catch {
            throw Failure("cannot read the journal in \(path): \(error.message); check the disk")
        }
    }

    func close() { (reader, writer) = (nil, nil) }

    private static let cure = "free some space, or make the folder writable"

    private func claimFolder() throws(Failure) {
        guard lock == nil, let opened = Descriptor(open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC)) else { return }
        guard flock(opened.number, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK else {
            throw Failure("another locationd is using \(folder); stop it, or name another --state-dir")
        }
        lock = opened
    }

    private func openForReading() throws(SQLiteDatabase.Fault) -> SQLiteDatabase {
        func probe(_ sql: SQLiteDatabase) throws(SQLiteDatabase.Fault) -> SQLiteDatabase {
            sql.setCheckpointsOnClose(false)
            try sql.execute("PRAGMA cache_size = -256; SELECT count(*) FROM sqlite_schema")
            return sql
        }
        do {
            return try probe(SQLiteDatabase(path: path, flags: SQLITE_OPEN_READONLY))
        } catch {
            guard !error.isDamage else { throw error }
            // On a full or read-only disk there is no room for the log's index. With no locks it is kept in memory.
            let uri = "file:" + path.replacing("%", with: "%25").replacing("?", with: "%3F").replacing("#", with: "%23")
            let hasLog = Files.exists(path + "-wal")
            let sql = try SQLiteDatabase(
                path: uri + (hasLog ? "?vfs=unix-none" : "?immutable=1"), flags: SQLITE_OPEN_READONLY | SQLITE_OPEN_URI)
            try sql.execute("PRAGMA locking_mode = EXCLUSIVE")
            return try probe(sql)
        }
    }

    private func openForWriting() throws(SQLiteDatabase.Fault) -> SQLiteDatabase {
        if let writer { return writer }
        reader = nil
        let sql = try SQLiteDatabase(path: path, flags: SQLITE_OPEN_READWRITE)
        try sql.execute(
            "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA cache_size = -512; PRAGMA journal_size_limit = 4194304"
        )
        if try sql.integer("PRAGMA user_version") == 0 { try sql.execute("BEGIN IMMEDIATE; \(Self.schema) COMMIT") }
        writer = sql
        return sql
    }

    private static func read(_ sql: SQLiteDatabase) throws(SQLiteDatabase.Fault) -> StoredState {
        try sql.run("PRAGMA quick_check(1)") { row throws(SQLiteDatabase.Fault) in
            guard row.text(0) == "ok" else { throw SQLiteDatabase.Fault(code: SQLITE_CORRUPT, message: row.text(0)) }
        }
        // A missing table would else show only when an event is to be stored.
        try sql.execute("SELECT 1 FROM journal, journal_streams LIMIT 0")
        var state = StoredState(regions: try sql.regions())
        try sql.run("SELECT key, value FROM settings") { state.values[$0.text(0)] = $0.text(1) }
        state.newestSequence = try sql.integer("SELECT seq FROM sqlite_sequence WHERE name = 'journal'")
        return state
    }
}
