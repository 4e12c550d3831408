import CSQLite
import EventLoop
import Glibc
import History
import LocationProtocol
import LocationSupport
import SQLite

/// Where the history goes. It blocks, so after `load` only the history's work queue uses it.
package protocol HistoryPersistence: Sendable {
    func load() throws(Failure) -> HistoryState
    /// These are found by `page` at once, and wait for a commit that succeeds.
    func add(_ writes: [HistoryWrite])
    /// Returns the age of the oldest point.
    func commit() throws(Failure) -> Int64?
    /// If it fails, it is not tried again.
    func erase(_ span: TimeSpan) throws(Failure)
    func page(_ search: HistorySearch) throws(Failure) -> HistoryPage
    func close()
}

/// `history.db` in the state folder. It is not made before there is something to keep.
package final class HistoryFile: HistoryPersistence, @unchecked Sendable {
    /// While the disk fails, the oldest points beyond this many writes are given up.
    private static let mostWaitingWrites = 20_000
    /// A commit is one sync of the log. A checkpoint is three more, so the log may grow to about a day of driving.
    private static let settings = """
        PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA wal_autocheckpoint = 4000;
        PRAGMA secure_delete = ON; PRAGMA cache_size = -256
        """

    private let path: String
    private var opened: OpenDatabase?
    private var waiting: [HistoryWrite] = []
    /// Erased points are still in the file until the log has been moved into it.
    private var needsScrubbing = false

    package init(folder: String) { path = folder + "/history.db" }

    package func load() throws(Failure) -> HistoryState {
        try explaining("read") { () throws(SQLiteDatabase.Fault) in try reader()?.readHistoryState() ?? HistoryState() }
    }

    package func add(_ writes: [HistoryWrite]) {
        for write in writes {
            switch write {
            // Points that an earlier write keeps are no longer temporary, whatever they say themselves.
            case .erase(.temporary) where waiting.contains(.keepTemporary): break
            case .erase(let erasure): forget(where: erasure.covers)
            case .setMark: waiting.removeAll { if case .setMark = $0 { true } else { false } }
            case .add, .setWatch, .keepTemporary: break
            }
            waiting.append(write)
        }
    }

    package func commit() throws(Failure) -> Int64? {
        defer {
            var excess = waiting.count - Self.mostWaitingWrites
            forget { _ in
                excess -= 1
                return excess >= 0
            }
        }
        guard !waiting.isEmpty || needsScrubbing || Files.exists(path) else { return nil }
        try createIfMissing()
        return try explaining("write") { () throws(SQLiteDatabase.Fault) in
            let sql = try writer()
            try sql.transaction { () throws(SQLiteDatabase.Fault) in for write in waiting { try sql.apply(write) } }
            needsScrubbing = needsScrubbing || waiting.contains { if case .erase = $0 { true } else { false } }
            waiting = []
            if needsScrubbing { try scrub(sql) }
            return try sql.oldestAge()
        }
    }

    package func erase(_ span: TimeSpan) throws(Failure) {
        guard span != .always else { return try removeFiles() }
        forget(where: HistoryErasure.dated(span).covers)
        guard Files.exists(path) else { return }
        try explaining("erase from") { () throws(SQLiteDatabase.Fault) in
            let sql = try writer()
            try sql.apply(.erase(.dated(span)))
            needsScrubbing = true
            // Rows that SQLite once moved leave copies in the unused parts of pages.
            try sql.execute("VACUUM")
            try scrub(sql)
        }
    }

    package func page(_ search: HistorySearch) throws(Failure) -> HistoryPage {
        let stored = try explaining("read") { () throws(SQLiteDatabase.Fault) in
            try reader()?.points(matching: search) ?? []
        }
        return search.page(of: stored, waiting: waiting.compactMap(Self.point))
    }

    package func close() { opened = nil }

    /// It works on a full disk and on a damaged file.
    private func removeFiles() throws(Failure) {
        closeWithoutCheckpoint()
        (waiting, needsScrubbing) = ([], false)
        for suffix in ["-wal", "-shm", ""] where unlink(path + suffix) != 0 && Files.exists(path + suffix) {
            throw Failure("cannot remove \(path + suffix)", code: errno, cure: "make the folder writable")
        }
    }

    private func scrub(_ sql: SQLiteDatabase) throws(SQLiteDatabase.Fault) {
        guard try sql.integer("PRAGMA wal_checkpoint(TRUNCATE)") == 0 else {
            throw SQLiteDatabase.Fault(code: SQLITE_BUSY, message: "erased points stay in it while it is in use")
        }
        needsScrubbing = false
    }

    /// Nil if nothing is stored.
    private func reader() throws(SQLiteDatabase.Fault) -> SQLiteDatabase? {
        closeIfMoved()
        guard Files.exists(path) else { return nil }
        let database = if let opened { opened } else { try OpenDatabase(reading: path) }
        let format = try database.sql.integer("PRAGMA user_version")
        if format == 0, try database.sql.integer("SELECT count(*) FROM sqlite_schema") == 0 { return nil }
        guard try database.sql.integer("PRAGMA application_id") == SQLiteDatabase.historyApplicationID,
            format <= SQLiteDatabase.historySteps.count
        else { throw .damage("it was written by a newer locationd, or by another program") }
        opened = database
        return database.sql
    }

    private func writer() throws(SQLiteDatabase.Fault) -> SQLiteDatabase {
        closeIfMoved()
        if let opened, opened.isWritable { return opened.sql }
        _ = try reader()
        closeWithoutCheckpoint()
        let database = try OpenDatabase(writing: path, settings: Self.settings, steps: SQLiteDatabase.historySteps)
        opened = database
        return database.sql
    }

    /// Whoever deletes the file means to erase it, so a new one is begun.
    private func closeIfMoved() {
        if let placement = opened?.placement, placement != .intact { closeWithoutCheckpoint() }
    }

    private func closeWithoutCheckpoint() {
        opened?.sql.setCheckpointsOnClose(false)
        opened = nil
    }

    private func createIfMissing() throws(Failure) {
        guard !Files.exists(path) else { return }
        closeIfMoved()
        try Files.makeFolder(Files.parent(of: path), mode: 0o700)
        for suffix in ["-wal", "-shm"] { unlink(path + suffix) }
        try DatabaseFile.createPrivate(path)
    }

    private func explaining<Value>(_ action: String, _ work: () throws(SQLiteDatabase.Fault) -> Value) throws(Failure)
        -> Value
    {
        do { return try work() } catch {
            // Only a file that is opened anew notices that its disk has become writable.
            opened?.isWritable = false
            let cure =
                error.isDamage
                ? "move it away, or start anew with `sudo locationctl history erase`"
                : error.code == SQLITE_BUSY ? "end the other program that has it open" : DatabaseFile.diskCure
            throw Failure("cannot \(action) \(path): \(error.message); \(cure)")
        }
    }

    private func forget(where matches: (HistoryPoint) -> Bool) {
        waiting = waiting.filter { Self.point($0).map(matches) != true }
    }

    private static func point(_ write: HistoryWrite) -> HistoryPoint? {
        if case .add(let point) = write { point } else { nil }
    }
}
