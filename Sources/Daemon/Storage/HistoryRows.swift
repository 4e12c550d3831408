import Access
import History
import LocationModel
import LocationProtocol
import Monitoring
import SQLite

/// The tables of `history.db`.
extension SQLiteDatabase {
    /// "loch"
    static let historyApplicationID: Int64 = 0x6C6F_6368

    /// As in `Migrations`, a released step never changes.
    static let historySteps = [
        """
        CREATE TABLE points (
            age INTEGER PRIMARY KEY, time INTEGER NOT NULL, latitude REAL NOT NULL, longitude REAL NOT NULL,
            accuracy REAL, altitude REAL, speed REAL, course REAL, quality TEXT, satellites INTEGER,
            is_temporary INTEGER NOT NULL);
        CREATE INDEX points_by_time ON points (time);
        CREATE INDEX temporary_points ON points (is_temporary) WHERE is_temporary = 1;
        CREATE TABLE watches (
            owner INTEGER, identifier TEXT, age INTEGER NOT NULL, PRIMARY KEY (owner, identifier)) WITHOUT ROWID;
        CREATE TABLE clock (id INTEGER PRIMARY KEY, age INTEGER NOT NULL, origin INTEGER);
        PRAGMA application_id = \(historyApplicationID);
        """
    ]

    /// Ages are added to, so one that no clock could reach counts as damage.
    private static let possibleAges: Range<Int64> = -(1 << 50)..<1 << 50

    func readHistoryState() throws(Fault) -> HistoryState {
        var state = HistoryState()
        try run("SELECT age, origin FROM clock") { row in
            state.mark = AgeClock.Mark(
                age: row.integer(0), origin: row.isNull(1) ? nil : Timestamp(milliseconds: row.integer(1)))
        }
        try run("SELECT owner, identifier, age FROM watches") { row in
            guard let owner = Owner(stored: row.integer(0)) else { return }
            state.watches[RegionKey(row.text(1), of: .owner(owner))] = row.integer(2)
        }
        state.mark.age = max(state.mark.age, try integer("SELECT max(age) FROM points"))
        state.oldestAge = try oldestAge()
        state.hasTemporary = try integer("SELECT 1 FROM points WHERE is_temporary = 1 LIMIT 1") == 1
        guard Self.possibleAges.contains(state.mark.age) else { throw .damage("its clock is unreadable") }
        return state
    }

    func oldestAge() throws(Fault) -> Int64? {
        var age: Int64?
        try run("SELECT age FROM points ORDER BY age LIMIT 1") { age = $0.integer(0) }
        guard Self.possibleAges.contains(age ?? 0) else { throw .damage("the age of a point is unreadable") }
        return age
    }

    func apply(_ write: HistoryWrite) throws(Fault) {
        switch write {
        case .add(let point):
            let fix = point.location
            // Ages come twice only if the file could not be read at the start.
            try run(
                "INSERT OR IGNORE INTO points VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", Value(point.age),
                Value(fix.timestamp.milliseconds), Value(fix.latitude), Value(fix.longitude),
                Value(fix.horizontalAccuracy), Value(fix.altitude), Value(fix.speed), Value(fix.course),
                Value(fix.quality?.rawValue), Value(fix.satellites.map { Int64($0) }), Value(point.isTemporary))
        case .setWatch(let key, nil):
            try run(
                "DELETE FROM watches WHERE owner = ? AND identifier = ?", Value(key.owner?.number),
                Value(key.identifier))
        case .setWatch(let key, let age):
            try run(
                "REPLACE INTO watches VALUES (?, ?, ?)", Value(key.owner?.number), Value(key.identifier), Value(age))
        case .setMark(let mark):
            try run("REPLACE INTO clock VALUES (1, ?, ?)", Value(mark.age), Value(mark.origin?.milliseconds))
        case .keepTemporary: try run("UPDATE points SET is_temporary = 0 WHERE is_temporary = 1")
        case .erase(.temporary): try run("DELETE FROM points WHERE is_temporary = 1")
        case .erase(.older(let age)): try run("DELETE FROM points WHERE age < ?", Value(age))
        case .erase(.dated(let span)):
            try run(
                "DELETE FROM points WHERE time BETWEEN ? AND ?", Value(span.milliseconds.lowerBound),
                Value(span.milliseconds.upperBound))
        }
    }

    func points(matching search: HistorySearch) throws(Fault) -> [HistoryPoint] {
        let (query, span) = (search.query, search.query.span.milliseconds)
        var start = max(
            HistoryCursor(time: span.lowerBound, age: .min), query.after ?? HistoryCursor(time: .min, age: .min))
        if query.identifier != nil, query.after == nil {
            // Without this, last night's points would be looked for among the whole year's.
            let first = try integer(
                "SELECT coalesce(min(+time), 1 << 62) FROM points WHERE age >= ?", Value(search.leastAge))
            start = max(start, HistoryCursor(time: first, age: .min))
        }
        var points: [HistoryPoint] = []
        try run(
            """
            SELECT age, time, latitude, longitude, accuracy, altitude, speed, course, quality, satellites
            FROM points INDEXED BY points_by_time
            WHERE time BETWEEN ?1 AND ?2 AND (time > ?1 OR age > ?3) AND +age >= ?4 ORDER BY time, age LIMIT ?5
            """, Value(start.time), Value(span.upperBound), Value(start.age), Value(search.leastAge),
            Value(Int64(query.limit + 1))
        ) { row throws(Fault) in
            let place = Coordinate(latitude: row.real(2) ?? .nan, longitude: row.real(3) ?? .nan)
            guard place.isValid else { throw .damage("a point is unreadable") }
            var fix = Location(timestamp: Timestamp(milliseconds: row.integer(1)), coordinate: place)
            (fix.horizontalAccuracy, fix.altitude, fix.speed, fix.course) = (
                row.real(4), row.real(5), row.real(6), row.real(7)
            )
            fix.quality = row.isNull(8) ? nil : Location.Quality(rawValue: row.text(8))
            fix.satellites = row.isNull(9) ? nil : Int(row.integer(9))
            points.append(HistoryPoint(age: row.integer(0), location: fix, isTemporary: false))
        }
        return points
    }
}
