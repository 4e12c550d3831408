import Geodesy
import LocationModel
import LocationProtocol
import LocationSupport
import SQLite

/// The cells that have been learned, with where they serve.
package final class CellStore: LearnedSurroundings {
    private typealias Fault = SQLiteDatabase.Fault
    private typealias Value = SQLiteDatabase.Value

    /// "locc"
    private static let applicationID: Int64 = 0x6C6F_6363
    private static let steps = [
        """
        CREATE TABLE cells (
            turn INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE, latitude REAL NOT NULL, longitude REAL NOT NULL,
            variance REAL NOT NULL, samples INTEGER NOT NULL, last_latitude REAL NOT NULL, last_longitude REAL NOT NULL,
            learned_at INTEGER NOT NULL)
        """
    ]

    private let file: StoreFile
    private let limit: Int
    private var sql: SQLiteDatabase { file.sql }

    /// Beyond `limit` cells, those that were learned longest ago go.
    package init(path: String, limit: Int = 50_000) throws(Failure) {
        (file, self.limit) = (try StoreFile(path: path, applicationID: Self.applicationID, steps: Self.steps), limit)
    }

    package func coverage(of cell: Cell) throws(Failure) -> CellCoverage? {
        var found: CellCoverage?
        try file.read { () throws(Fault) in
            try sql.run(
                "SELECT latitude, longitude, variance, samples, last_latitude, last_longitude FROM cells WHERE name = ?",
                Value(cell.name)
            ) { row throws(Fault) in
                found = CellCoverage(
                    center: try row.coordinate(0), variance: min(max(row.real(2) ?? 0, 0), 1e10),
                    samples: Int(min(max(row.integer(3), 1), 1 << 30)), last: try row.coordinate(4))
            }
        }
        return found
    }

    package func learn(_ cell: Cell, at place: Coordinate, time: Timestamp) throws(Failure) {
        let old = try coverage(of: cell)
        let new = old?.adding(place) ?? CellCoverage(place)
        guard new != old else { return }
        try file.write { () throws(Fault) in
            try sql.run(
                "REPLACE INTO cells VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)", Value(cell.name),
                Value(new.center.latitude),
                Value(new.center.longitude), Value(new.variance), Value(Int64(new.samples)), Value(new.last.latitude),
                Value(new.last.longitude), Value(time.milliseconds))
            guard old == nil else { return }
            try sql.run(
                "DELETE FROM cells WHERE turn <= (SELECT turn FROM cells ORDER BY turn DESC LIMIT 1 OFFSET ?)",
                Value(Int64(limit)))
        }
    }

    package func transmitters(after name: String?, limit: Int) throws(Failure) -> [Transmitter] {
        var found: [Transmitter] = []
        try file.read { () throws(Fault) in
            try sql.run(
                "SELECT name, latitude, longitude, samples, learned_at FROM cells WHERE name > ? ORDER BY name LIMIT ?",
                Value(name ?? ""), Value(Int64(limit))
            ) { row throws(Fault) in
                found.append(
                    Transmitter(
                        name: row.text(0), place: try row.coordinate(1), samples: Int(row.integer(3)),
                        learned: Timestamp(milliseconds: row.integer(4))))
            }
        }
        return found
    }

    package func erase(within circle: (center: Coordinate, radius: Double)?) throws(Failure) -> Int {
        var doomed: [Int64] = []
        try file.write { () throws(Fault) in
            try sql.run("SELECT turn, latitude, longitude, last_latitude, last_longitude FROM cells") {
                row throws(Fault) in
                guard let circle else { return doomed.append(row.integer(0)) }
                let places = [try row.coordinate(1), try row.coordinate(3)]
                if places.contains(where: { $0.distance(to: circle.center) <= circle.radius }) {
                    doomed.append(row.integer(0))
                }
            }
            for turn in doomed { try sql.run("DELETE FROM cells WHERE turn = ?", Value(turn)) }
        }
        try file.flush(shrinking: circle == nil)
        return doomed.count
    }
}
