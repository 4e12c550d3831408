import Access
import CLinux
import CSQLite
import EventLoop
import Glibc
import LocationProtocol
import LocationSupport
import SQLite

/// The file in the state folder. It blocks, so after `load` only the store's work queue uses it.
package final class DatabaseFile: Persistence, @unchecked Sendable {
    static let diskCure = "free some space, or make the folder writable"
    private static let settings =
        "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA cache_size = -512; PRAGMA journal_size_limit = 4194304"

    let folder: String
    private let path: String
    private var lock: (descriptor: Descriptor, folder: FileIdentity?)?
    /// It stays open after a failure too, since it is all that is left of files that are deleted.
    private var opened: OpenDatabase?

    package init(folder: String) {
        self.folder = folder
        path = folder + "/locationd.db"
    }

    /// Reads everything. The file is changed only to migrate it, and is not made before there is something to keep.
    package func load() throws(Failure) -> StoredState {
        try? Files.makeFolder(folder, mode: 0o700)
        try claimFolder()
        var needsMigration = false
        // It comes last, so that a damaged file stays as it is. If it fails, each commit tries it again.
        defer { if needsMigration { _ = try? writer() } }
        guard Files.exists(path) else { return StoredState() }
        let isOurs: Bool
        do throws(SQLiteDatabase.Fault) {
            let reader = try OpenDatabase(reading: path)
            let format = try reader.sql.integer("PRAGMA user_version")
            guard try reader.sql.integer("SELECT count(*) FROM sqlite_schema") > 0 || format != 0 else {
                // SQLite takes a file of one byte for an empty one.
                var file = stat()
                guard stat(path, &file) == 0, file.st_size == 1 else { return StoredState() }
                throw .damage("it is cut short")
            }
            isOurs = try reader.sql.integer("PRAGMA application_id") == Migrations.applicationID && format > 0
            if isOurs, format <= Migrations.format {
                opened = reader
                let state = try reader.sql.readState()
                needsMigration = format < Migrations.format
                return state
            }
        } catch {
            throw Failure(
                error.isDamage
                    ? "\(path) is damaged (\(error.message)) and was left as it is; \(restoring), or none to start "
                        + "with no regions and no permissions"
                    : "cannot read \(path): \(error.message); check its owner and permissions, and the disk")
        }
        guard isOurs else {
            throw Failure(
                "\(path) belongs to another program or is damaged, and was left as it is; name another --state-dir")
        }
        throw Failure(
            "\(path) was written by a newer locationd and was left as it is; upgrade, or name another --state-dir")
    }

    package func commit(_ writes: [Write], journalLimit: Int, syncs: Bool) throws(Failure) -> [Int64] {
        try keepFilesInPlace()
        if opened?.isWritable != true { try createIfMissing(path) }
        do throws(SQLiteDatabase.Fault) {
            let sql = try writer()
            try opened?.setSyncs(syncs)
            return try sql.commit(writes, journalLimit: journalLimit)
        } catch {
            // Only a file that is opened anew notices that its disk has become writable.
            opened?.isWritable = false
            let cure =
                switch error.code {
                case SQLITE_BUSY: "end the other program that is writing to it"
                case SQLITE_CORRUPT, SQLITE_NOTADB: restoring
                default: Self.diskCure
                }
            throw Failure("cannot write \(path): \(error.message); \(cure)")
        }
    }

    /// A disk that fails here is reported with the next commit.
    package func sync() { try? sync(path + "-wal") }

    package func page(of topic: Topic, for owner: Owner, after sequence: Int64) -> JournalPage {
        do throws(SQLiteDatabase.Fault) {
            if opened == nil, Files.exists(path) { opened = try OpenDatabase(reading: path) }
            guard let sql = opened?.sql, try sql.integer("PRAGMA user_version") > 0 else { return JournalPage() }
            return try sql.page(of: topic, for: owner, after: sequence)
        } catch {
            return JournalPage(failure: Failure("cannot read the journal in \(path): \(error.message); check the disk"))
        }
    }

    package func close() {
        do { try keepFilesInPlace() } catch { Log.error(error.description) }
        opened = nil
    }

    /// SQLite would apply an old log to a restored file, and so lose some of it with no error.
    private var restoring: String {
        "with the daemon stopped, move locationd.db, locationd.db-wal and locationd.db-shm away, "
            + "and only then put a backup in place"
    }

    private func writer() throws(SQLiteDatabase.Fault) -> SQLiteDatabase {
        if let opened, opened.isWritable { return opened.sql }
        opened?.sql.setCheckpointsOnClose(false)
        opened = nil
        do {
            let writer = try OpenDatabase(writing: path, settings: Self.settings, steps: Migrations.steps)
            opened = writer
            return writer.sql
        } catch {
            opened = try? OpenDatabase(reading: path)
            throw error
        }
    }

    /// SQLite goes on writing to files that have been deleted, and all that it writes there is lost at the end.
    private func keepFilesInPlace() throws(Failure) {
        switch opened?.placement {
        case .intact, nil:
            return
        case .replaced:
            throw Failure("\(path) was replaced while locationd was running; \(restoring)")
        case .deleted:
            try writeAnew()
            Log.warning("\(path) or its -wal file was deleted, and has been written again; stop locationd to erase it")
        }
    }

    private func writeAnew() throws(Failure) {
        let copy = path + ".new"
        unlink(copy)
        try createIfMissing(copy)
        defer { unlink(copy) }
        do throws(SQLiteDatabase.Fault) {
            try opened?.sql.run("VACUUM INTO ?", .init(copy))
        } catch {
            throw Failure("\(path) was deleted, and cannot be written again: \(error.message); \(Self.diskCure)")
        }
        try sync(copy)
        for suffix in ["-wal", "-shm"] { unlink(path + suffix) }
        guard rename(copy, path) == 0 else { throw Failure("cannot create \(path)", code: errno, cure: Self.diskCure) }
        opened = nil
        try sync(folder)
    }

    private func sync(_ name: String) throws(Failure) {
        guard let file = Descriptor(open(name, O_RDONLY | O_CLOEXEC)),
            withExtendedLifetime(file, { fsync(file.number) }) == 0
        else { throw Failure("cannot write \(name)", code: errno, cure: Self.diskCure) }
    }

    private func createIfMissing(_ name: String) throws(Failure) {
        try Files.makeFolder(folder, mode: 0o700)
        try claimFolder()
        if !Files.exists(name) { try Self.createPrivate(name) }
    }

    /// SQLite would let everybody read where we have been.
    static func createPrivate(_ name: String) throws(Failure) {
        guard Descriptor(open(name, O_CREAT | O_WRONLY | O_CLOEXEC, 0o600)) != nil else {
            throw Failure("cannot create \(name)", code: errno, cure: diskCure)
        }
    }

    private func claimFolder() throws(Failure) {
        let identity = FileIdentity(folder)
        guard lock?.folder != identity, let claimed = Descriptor(open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC))
        else {
            return
        }
        guard flock(claimed.number, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK else {
            throw Failure("another locationd is using \(folder); stop it, or name another --state-dir")
        }
        lock = (claimed, identity)
    }
}
