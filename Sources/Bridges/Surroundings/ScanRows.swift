import LocationModel
import SQLite

/// The tables of `wifi.db`.
extension SQLiteDatabase {
    /// "locw"
    static let wifiApplicationID: Int64 = 0x6C6F_6377

    /// `scans.levels` has 7 bytes for each access point, in order of address: the address, and the negated dBm.
    /// `scans.origin` is -1 beside a receiver, 0 for a mark, and else the survey's id.
    /// `strongest` finds the scans in which an access point was among the strongest.
    static let wifiSteps = [
        """
        CREATE TABLE scans (
            id INTEGER PRIMARY KEY, square INTEGER NOT NULL, origin INTEGER NOT NULL, latitude REAL NOT NULL,
            longitude REAL NOT NULL, accuracy REAL NOT NULL, floor INTEGER, levels BLOB NOT NULL);
        CREATE INDEX scans_by_square ON scans (square);
        CREATE INDEX scans_by_worth ON scans (origin);
        CREATE TABLE strongest (address INTEGER, scan INTEGER, PRIMARY KEY (address, scan)) WITHOUT ROWID;
        CREATE TABLE access_points (
            address INTEGER PRIMARY KEY, latitude REAL NOT NULL, longitude REAL NOT NULL, accuracy REAL NOT NULL,
            moved_at INTEGER, learned_at INTEGER NOT NULL, scans INTEGER NOT NULL);
        CREATE INDEX travellers ON access_points (moved_at) WHERE moved_at IS NOT NULL;
        CREATE TABLE surveys (id INTEGER PRIMARY KEY, path TEXT NOT NULL UNIQUE, digest INTEGER, learned_at INTEGER NOT NULL)
        """
    ]

    /// How many of a scan's strongest access points lead to it.
    private static let indexedHearings = 5
    /// The most scans that are read for one access point, newest first. It bounds the time for a place.
    private static let mostScansRead = 2000

    func whereabouts(of address: MACAddress) throws(Fault) -> Whereabouts? {
        var found: Whereabouts?
        try run(
            "SELECT latitude, longitude, accuracy, moved_at FROM access_points WHERE address = ?", Value(address.bits)
        ) { row throws(Fault) in found = Whereabouts(try row.spot(0), movedAt: row.time(3)) }
        return found
    }

    func set(_ whereabouts: Whereabouts, of address: MACAddress, at time: Timestamp) throws(Fault) {
        let spot = whereabouts.spot
        try run(
            """
            INSERT INTO access_points VALUES (?1, ?2, ?3, ?4, ?5, ?6, 0) ON CONFLICT (address)
            DO UPDATE SET latitude = ?2, longitude = ?3, accuracy = ?4, moved_at = ?5, learned_at = ?6
            """, Value(address.bits), Value(spot.coordinate.latitude), Value(spot.coordinate.longitude),
            Value(spot.accuracy), Value(whereabouts.movedAt?.milliseconds), Value(time.milliseconds))
        if whereabouts.movedAt != nil { try run("DELETE FROM strongest WHERE address = ?", Value(address.bits)) }
    }

    func travellers() throws(Fault) -> Set<MACAddress> {
        var found: Set<MACAddress> = []
        try run("SELECT address FROM access_points WHERE moved_at IS NOT NULL") {
            found.insert(MACAddress(bits: $0.integer(0)))
        }
        return found
    }

    /// Each of its access points must have its whereabouts.
    func insert(_ scan: Scan, at spot: Spot, square: Int64, origin: Int64, time: Timestamp) throws(Fault) {
        var levels: [UInt8] = []
        for hearing in scan.hearings.sorted(by: { $0.address < $1.address }) {
            for shift in stride(from: 40, through: 0, by: -8) {
                levels.append(UInt8(truncatingIfNeeded: hearing.address.bits >> shift))
            }
            levels.append(UInt8(-hearing.level))
            try run(
                "UPDATE access_points SET scans = scans + 1, learned_at = ? WHERE address = ?",
                Value(time.milliseconds),
                Value(hearing.address.bits))
        }
        try run(
            "INSERT INTO scans VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)", Value(square), Value(origin),
            Value(spot.coordinate.latitude), Value(spot.coordinate.longitude), Value(spot.accuracy),
            Value(spot.floor.map { Int64($0) }), .blob(levels))
        let id = lastInsertedRow
        for hearing in scan.hearings.prefix(Self.indexedHearings) {
            try run("INSERT OR IGNORE INTO strongest VALUES (?, ?)", Value(hearing.address.bits), Value(id))
        }
    }

    /// The access points that no other scan has go with it, unless they are known to travel.
    func deleteScan(_ id: Int64) throws(Fault) {
        var hearings: [Hearing] = []
        try run("DELETE FROM scans WHERE id = ? RETURNING levels", Value(id)) {
            hearings = Self.hearings(in: $0.bytes(0))
        }
        for address in hearings.map({ Value($0.address.bits) }) {
            try run("DELETE FROM strongest WHERE address = ? AND scan = ?", address, Value(id))
            try run("UPDATE access_points SET scans = scans - 1 WHERE address = ?", address)
            try run("DELETE FROM access_points WHERE address = ? AND scans <= 0 AND moved_at IS NULL", address)
        }
    }

    /// The scans in which this access point was among the strongest, but for those in `seen`.
    func readScans(near address: MACAddress, seen: inout Set<Int64>, _ use: ([Hearing], Spot) -> Void) throws(Fault) {
        try run(
            """
            SELECT id, latitude, longitude, accuracy, floor, levels FROM strongest JOIN scans ON id = scan
            WHERE address = ? ORDER BY scan DESC LIMIT \(Self.mostScansRead)
            """, Value(address.bits)
        ) { row throws(Fault) in
            guard seen.insert(row.integer(0)).inserted else { return }
            var spot = try row.spot(1)
            spot.floor = row.isNull(4) ? nil : Int(row.integer(4))
            use(Self.hearings(in: row.bytes(5)), spot)
        }
    }

    func integers(_ query: String, _ value: Value) throws(Fault) -> [Int64] {
        var found: [Int64] = []
        try run(query, value) { found.append($0.integer(0)) }
        return found
    }

    private static func hearings(in levels: [UInt8]) -> [Hearing] {
        (0..<levels.count / 7).map { index in
            let bits = (0..<6).reduce(Int64(0)) { $0 << 8 | Int64(levels[index * 7 + $1]) }
            return Hearing(MACAddress(bits: bits), level: -Int(levels[index * 7 + 6]))
        }
    }
}
