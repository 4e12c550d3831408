import CSQLite
import EventLoop
import Glibc
import SQLite

/// Which file a path leads to.
struct FileIdentity: Equatable {
    private let device: dev_t
    private let inode: ino_t

    init?(_ path: String) {
        var file = stat()
        guard stat(path, &file) == 0 else { return nil }
        (device, inode) = (file.st_dev, file.st_ino)
    }
}

/// A connection to the database, and the files that it has open.
struct OpenDatabase {
    enum Placement { case intact, deleted, replaced }

    let sql: SQLiteDatabase
    var isWritable: Bool
    private let path: String
    private let file: FileIdentity?
    private let log: FileIdentity?
    private var syncs: Bool?

    /// Changes nothing, not even when it is closed.
    init(reading path: String) throws(SQLiteDatabase.Fault) {
        func probe(_ sql: SQLiteDatabase) throws(SQLiteDatabase.Fault) -> SQLiteDatabase {
            sql.setCheckpointsOnClose(false)
            try sql.execute("PRAGMA cache_size = -256; SELECT count(*) FROM sqlite_schema")
            return sql
        }
        let sql: SQLiteDatabase
        do {
            sql = try probe(SQLiteDatabase(path: path, flags: SQLITE_OPEN_READONLY))
        } catch {
            guard !error.isDamage else { throw error }
            // On a full or read-only disk there is no room for the log's index. With no locks it is kept in memory.
            let uri = "file:" + path.replacing("%", with: "%25").replacing("?", with: "%3F").replacing("#", with: "%23")
            let unlocked = try SQLiteDatabase(
                path: uri + (Files.exists(path + "-wal") ? "?vfs=unix-none" : "?immutable=1"),
                flags: SQLITE_OPEN_READONLY | SQLITE_OPEN_URI)
            try unlocked.execute("PRAGMA locking_mode = EXCLUSIVE")
            sql = try probe(unlocked)
        }
        self.init(sql, path: path, isWritable: false)
    }

    /// Brings the file to today's format.
    init(writing path: String, settings: String, steps: [String]) throws(SQLiteDatabase.Fault) {
        let sql = try SQLiteDatabase(path: path, flags: SQLITE_OPEN_READWRITE)
        // A commit changes a few bytes in each of several pages, and writes them whole. Only a new file takes this.
        try sql.execute("PRAGMA page_size = 1024")
        try sql.execute(settings)
        try sql.migrate(through: steps)
        self.init(sql, path: path, isWritable: true)
    }

    private init(_ sql: SQLiteDatabase, path: String, isWritable: Bool) {
        (self.sql, self.path, self.isWritable) = (sql, path, isWritable)
        (file, log) = (FileIdentity(path), FileIdentity(path + "-wal"))
    }

    /// Whether the commits from now on outlast a power cut.
    mutating func setSyncs(_ new: Bool) throws(SQLiteDatabase.Fault) {
        guard new != syncs else { return }
        try sql.execute(new ? "PRAGMA synchronous = FULL" : "PRAGMA synchronous = NORMAL")
        syncs = new
    }

    var placement: Placement {
        guard let current = FileIdentity(path) else { return .deleted }
        guard current == file else { return .replaced }
        return log == nil || FileIdentity(path + "-wal") == log ? .intact : .deleted
    }
}
