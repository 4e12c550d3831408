import CSQLite
import Glibc
import LocationModel
import LocationProtocol
import LocationSupport
import SQLite

/// What a bridge has learned, as far as `locationctl` can list and erase it.
package protocol LearnedSurroundings: AnyObject {
    /// In order of name.
    func transmitters(after name: String?, limit: Int) throws(Failure) -> [Transmitter]
    /// With no circle it erases all. Returns how many transmitters are gone.
    func erase(within circle: (center: Coordinate, radius: Double)?) throws(Failure) -> Int
}

/// One SQLite file of learned surroundings, which only its owner may read.
final class StoreFile {
    typealias Fault = SQLiteDatabase.Fault

    let sql: SQLiteDatabase
    private let path: String

    /// `applicationID` marks the file as ours. `steps` make each format out of the one before, and never change.
    init(path: String, applicationID: Int64, steps: [String]) throws(Failure) {
        self.path = path
        let created = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0o600)
        guard created >= 0 else { throw Failure("cannot open \(path)", code: errno, cure: "name another --state-dir") }
        close(created)
        do { sql = try SQLiteDatabase(path: path, flags: SQLITE_OPEN_READWRITE) } catch {
            throw Self.failure(error, at: path)
        }
        let (mark, format, tables) = try read { () throws(Fault) in
            (
                try sql.integer("PRAGMA application_id"), Int(try sql.integer("PRAGMA user_version")),
                try sql.integer("SELECT count(*) FROM sqlite_schema")
            )
        }
        guard mark == applicationID || tables == 0, (0...steps.count).contains(format) else {
            throw Failure("\(path) is another program's, or a later locationd's; upgrade, or name another --state-dir")
        }
        try read { () throws(Fault) in
            // A power cut may take the last scans, which are heard again. Erased places must not stay in free pages.
            try sql.execute(
                """
                PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA secure_delete = ON;
                PRAGMA cache_size = -8192; PRAGMA journal_size_limit = 4194304; PRAGMA temp_store = MEMORY
                """)
            try sql.migrate(through: steps.map { "\($0); PRAGMA application_id = \(applicationID)" })
        }
    }

    func read<Value>(_ work: () throws(Fault) -> Value) throws(Failure) -> Value {
        do { return try work() } catch { throw Self.failure(error, at: path) }
    }

    /// All or nothing.
    func write<Value>(_ work: () throws(Fault) -> Value) throws(Failure) -> Value {
        try read { () throws(Fault) in try sql.transaction(work) }
    }

    /// Leaves nothing of what was erased in the log.
    func flush(shrinking: Bool) throws(Failure) {
        try read { () throws(Fault) in
            try sql.execute((shrinking ? "VACUUM; " : "") + "PRAGMA wal_checkpoint(TRUNCATE)")
        }
    }

    func usedBytes() throws(Fault) -> Int {
        let pages = try sql.integer("PRAGMA page_count") - sql.integer("PRAGMA freelist_count")
        return Int(pages * (try sql.integer("PRAGMA page_size")))
    }

    private static func failure(_ fault: Fault, at path: String) -> Failure {
        let cure =
            fault.isDamage
            ? "stop the bridge, move the file away, and start it again to learn anew"
            : "check the disk and its free room"
        return Failure("cannot use \(path): \(fault.message); \(cure)")
    }
}

extension SQLiteDatabase.Row {
    /// From this column and the next.
    func coordinate(_ column: Int32) throws(SQLiteDatabase.Fault) -> Coordinate {
        let place = Coordinate(latitude: real(column) ?? .nan, longitude: real(column + 1) ?? .nan)
        guard place.isValid else { throw .damage("a place is unreadable") }
        return place
    }

    /// From the latitude in this column, the longitude and the accuracy.
    func spot(_ column: Int32) throws(SQLiteDatabase.Fault) -> Spot {
        Spot(try coordinate(column), accuracy: min(max(real(column + 2) ?? 0, 0), 1e6))
    }

    func time(_ column: Int32) -> Timestamp? { isNull(column) ? nil : Timestamp(milliseconds: integer(column)) }
}
