import CSQLite
import FoundationEssentials
import Glibc
import LocationModel
import SQLite

/// The user's pins. The file is opened for each call, since several maps may run at once.
struct PinStore {
    private static let mostPins: Int64 = 10_000
    /// One for each format. No id is used twice, so that a page with an old list cannot change another pin.
    private static let steps = [
        """
        CREATE TABLE IF NOT EXISTS pins (
            id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT NOT NULL, latitude REAL NOT NULL, longitude REAL NOT NULL)
        """
    ]

    /// Made with the first pin.
    let folder: String
    private var path: String { folder + "/pins.db" }

    /// Oldest first.
    func list() throws(LocationError) -> [Pin] {
        guard FileManager.default.fileExists(atPath: path) else { return [] }
        var pins: [Pin] = []
        try use { database throws(SQLiteDatabase.Fault) in
            try database.run("SELECT id, name, latitude, longitude FROM pins ORDER BY id") { row in
                pins.append(
                    Pin(id: row.integer(0), name: row.text(1), latitude: row.real(2) ?? 0, longitude: row.real(3) ?? 0))
            }
        }
        return pins
    }

    /// Replaces the pin of that id, or adds it. Returns the id.
    func save(_ pin: Pin) throws(LocationError) -> Int64 {
        let id = try use { database throws(SQLiteDatabase.Fault) -> Int64? in
            guard try database.integer("SELECT count(*) FROM pins WHERE id IS NOT ?", .init(pin.id)) < Self.mostPins
            else { return nil }
            try database.run(
                "INSERT OR REPLACE INTO pins VALUES (?, ?, ?, ?)", .init(pin.id), .init(pin.name), .real(pin.latitude),
                .real(pin.longitude))
            return database.lastInsertedRow
        }
        guard let id else { throw LocationError(.limitExceeded, "there are \(Self.mostPins) pins; remove some") }
        return id
    }

    func remove(_ id: Int64) throws(LocationError) {
        try use { database throws(SQLiteDatabase.Fault) in
            try database.run("DELETE FROM pins WHERE id = ?", .integer(id))
        }
    }

    private func use<Value>(_ work: (SQLiteDatabase) throws(SQLiteDatabase.Fault) -> Value) throws(LocationError)
        -> Value
    {
        if !FileManager.default.fileExists(atPath: path) {
            try? FileManager.default.createDirectory(atPath: folder, withIntermediateDirectories: true)
            chmod(folder, 0o700)
        }
        var cure = "check the disk, and that you may write there, or set XDG_STATE_HOME"
        do throws(SQLiteDatabase.Fault) {
            let database = try SQLiteDatabase(path: path, flags: SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE)
            // A commit ends by deleting its journal. Unless that is synced too, a power cut undoes the commit.
            try database.execute("PRAGMA synchronous = EXTRA")
            guard try database.integer("PRAGMA user_version") <= Self.steps.count else {
                cure = "install that version again"
                throw SQLiteDatabase.Fault(code: SQLITE_MISMATCH, message: "a later locationd wrote it")
            }
            try database.migrate(through: Self.steps)
            return try work(database)
        } catch {
            throw LocationError(
                LocationError.Code(rawValue: "unreadable"),
                "cannot use \(path): \(error.message); " + (error.isDamage ? "move it away to start anew" : cure))
        }
    }
}
