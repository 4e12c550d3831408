import Geodesy
import LocationModel
import LocationProtocol
import LocationSupport
import SQLite

/// The scans that have been learned, with their places.
package final class WiFiStore: LearnedSurroundings {
    private typealias Fault = SQLiteDatabase.Fault
    private typealias Value = SQLiteDatabase.Value

    /// The newest scans are kept, this many in a square of these metres: for a survey, and beside a receiver.
    private static let scansPerSquare: Int64 = 32
    private static let surveyedSquare = 1.0
    private static let learnedSquare = 10.0
    private static let metresPerDegree = 111_320.0
    /// How many of a scan's strongest known access points are looked up.
    private static let leadingHearings = 3
    /// A scan that differs less from a learned one nearby is not written, which spares an SD card at rest.
    private static let newsworthyDifference = 0.3
    private static let mostTravellers: Int64 = 10_000
    private static let scansPerEviction: Int64 = 64
    private static let (receiverOrigin, markOrigin) = (Int64(-1), Int64(0))

    private let file: StoreFile
    private let limitInBytes: Int
    private var travellers: Set<MACAddress> = []
    private var sql: SQLiteDatabase { file.sql }

    package init(path: String, limitInBytes: Int) throws(Failure) {
        file = try StoreFile(
            path: path, applicationID: SQLiteDatabase.wifiApplicationID, steps: SQLiteDatabase.wifiSteps)
        self.limitInBytes = limitInBytes
        try write { () throws(Fault) in try makeRoom() }
    }

    package func withoutTravellers(_ scan: Scan) -> Scan {
        Scan(scan.hearings.filter { !travellers.contains($0.address) })
    }

    /// Nil for a place that is not known.
    package func place(_ heard: Scan) throws(Failure) -> ScanMatcher.Match? {
        let scan = withoutTravellers(heard)
        return try file.read { () throws(Fault) in
            var known: [MACAddress] = []
            for address in scan.hearings.map(\.address) where try sql.whereabouts(of: address) != nil {
                known.append(address)
            }
            guard known.count >= Scan.fewestHearings else { return nil }
            var (matcher, seen) = (ScanMatcher(scan, isKnown: known.contains), Set<Int64>())
            for address in known.prefix(Self.leadingHearings) {
                try sql.readScans(near: address, seen: &seen) { learned, spot in
                    matcher.compare(
                        with: travellers.isEmpty ? learned : learned.filter { !travellers.contains($0.address) },
                        at: spot)
                }
            }
            return matcher.best
        }
    }

    /// Learns from a scan beside a receiver's fix.
    package func learn(_ scan: Scan, at spot: Spot, time: Timestamp) throws(Failure) {
        let isKnown = try place(scan).map { match in
            match.difference < Self.newsworthyDifference
                && match.spot.coordinate.distance(to: spot.coordinate) <= match.spot.accuracy + 2 * spot.accuracy
        }
        try write { () throws(Fault) in
            try follow(scan, to: spot, time: time)
            if isKnown != true { try add(scan, at: spot, origin: Self.receiverOrigin, time: time) }
        }
    }

    /// False if too few of its access points are of use.
    package func mark(_ scan: Scan, at spot: Spot, time: Timestamp) throws(Failure) -> Bool {
        try write { () throws(Fault) in
            try follow(scan, to: spot, time: time)
            return try add(scan, at: spot, origin: Self.markOrigin, time: time)
        }
    }

    /// Learns the scans that `next` gives, all or none, in place of what this file gave before. Returns how many were
    /// of use, or nil if its `digest` is the same. `moved` hears how many access points the last scan made travellers.
    package func survey(
        of path: String, digest: Int64, time: Timestamp, next: () -> (Scan, Spot)?, moved: (Int) -> Void
    ) throws(Failure) -> Int? {
        let count: Int? = try write { () throws(Fault) in
            let same = try sql.integer(
                "SELECT count(*) FROM surveys WHERE path = ? AND digest = ?", Value(path), Value(digest))
            guard same == 0 else { return nil }
            var (count, origin) = (0, Int64?.none)
            while let (scan, spot) = next() {
                // A file that has become unreadable replaces nothing.
                let id = if let origin { origin } else { try renewSurvey(of: path, time: time) }
                origin = id
                let before = travellers.count
                try follow(scan, to: spot, time: time)
                if travellers.count > before { moved(travellers.count - before) }
                if try add(scan, at: spot, origin: id, time: time) { count += 1 }
            }
            if count > 0 { try sql.run("UPDATE surveys SET digest = ? WHERE path = ?", Value(digest), Value(path)) }
            return count
        }
        try file.flush(shrinking: false)
        return count
    }

    package func transmitters(after name: String?, limit: Int) throws(Failure) -> [Transmitter] {
        var found: [Transmitter] = []
        try file.read { () throws(Fault) in
            try sql.run(
                """
                SELECT address, latitude, longitude, moved_at, learned_at, scans FROM access_points
                WHERE address > ? ORDER BY address LIMIT ?
                """, Value(name.flatMap { MACAddress($0) }?.bits ?? -1), Value(Int64(limit))
            ) { row throws(Fault) in
                found.append(
                    Transmitter(
                        name: MACAddress(bits: row.integer(0)).description,
                        place: row.isNull(3) ? try row.coordinate(1) : nil, samples: Int(row.integer(5)),
                        learned: Timestamp(milliseconds: row.integer(4))))
            }
        }
        return found
    }

    package func erase(within circle: (center: Coordinate, radius: Double)?) throws(Failure) -> Int {
        let count = try write { () throws(Fault) in
            let before = try sql.integer("SELECT count(*) FROM access_points")
            try sql.execute("UPDATE surveys SET digest = NULL")
            if let circle {
                for id in try rows(of: "scans", within: circle) { try sql.deleteScan(id) }
                for address in try rows(of: "access_points", within: circle) {
                    try sql.run("DELETE FROM strongest WHERE address = ?", Value(address))
                    try sql.run("DELETE FROM access_points WHERE address = ?", Value(address))
                }
            } else {
                try sql.execute("DELETE FROM scans; DELETE FROM strongest; DELETE FROM access_points")
            }
            return Int(before - (try sql.integer("SELECT count(*) FROM access_points")))
        }
        try file.flush(shrinking: circle == nil)
        return count
    }

    private func write<Result>(_ work: () throws(Fault) -> Result) throws(Failure) -> Result {
        defer { travellers = (try? sql.travellers()) ?? travellers }
        return try file.write(work)
    }

    private func rows(of table: String, within circle: (center: Coordinate, radius: Double)) throws(Fault) -> [Int64] {
        var found: [Int64] = []
        try sql.run("SELECT rowid, latitude, longitude FROM \(table)") { row throws(Fault) in
            if try row.coordinate(1).distance(to: circle.center) <= circle.radius { found.append(row.integer(0)) }
        }
        return found
    }

    /// Forgets the file's scans, and the travellers that only it has made.
    private func renewSurvey(of path: String, time: Timestamp) throws(Fault) -> Int64 {
        let old = try sql.integers(
            "SELECT scans.id FROM scans JOIN surveys ON origin = surveys.id WHERE path = ?", Value(path))
        for id in old { try sql.deleteScan(id) }
        try sql.run(
            "DELETE FROM access_points WHERE scans <= 0 AND moved_at = (SELECT learned_at FROM surveys WHERE path = ?)",
            Value(path))
        travellers = try sql.travellers()
        try sql.run("REPLACE INTO surveys VALUES (NULL, ?, NULL, ?)", Value(path), Value(time.milliseconds))
        return sql.lastInsertedRow
    }

    /// Notices which of its access points have moved, or have come to rest.
    private func follow(_ scan: Scan, to spot: Spot, time: Timestamp) throws(Fault) {
        for address in scan.hearings.map(\.address) {
            guard let old = try sql.whereabouts(of: address) else { continue }
            let new = old.heard(at: spot, time: time)
            guard new != old else { continue }
            try sql.set(new, of: address, at: time)
            if new.movedAt == nil { travellers.remove(address) } else { travellers.insert(address) }
        }
        guard travellers.count > Self.mostTravellers else { return }
        let oldest = try sql.integers(
            "SELECT address FROM access_points WHERE moved_at IS NOT NULL ORDER BY moved_at DESC LIMIT -1 OFFSET ?",
            Value(Self.mostTravellers))
        for address in oldest {
            try sql.run("DELETE FROM access_points WHERE address = ?", Value(address))
            travellers.remove(MACAddress(bits: address))
        }
    }

    /// False if too few of its access points stay where they are.
    @discardableResult
    private func add(_ heard: Scan, at spot: Spot, origin: Int64, time: Timestamp) throws(Fault) -> Bool {
        let scan = travellers.isEmpty ? heard : withoutTravellers(heard)
        guard scan.isSufficient else { return false }
        for address in scan.hearings.map(\.address) where try sql.whereabouts(of: address) == nil {
            try sql.set(Whereabouts(spot), of: address, at: time)
        }
        let square = Self.square(of: spot, isSurveyed: origin != Self.receiverOrigin)
        try sql.insert(scan, at: spot, square: square, origin: origin, time: time)
        let surplus = try sql.integers(
            "SELECT id FROM scans WHERE square = ? ORDER BY id DESC LIMIT -1 OFFSET \(Self.scansPerSquare)",
            Value(square))
        for id in surplus { try sql.deleteScan(id) }
        try makeRoom()
        return true
    }

    /// The oldest scans go first, and surveyed ones last.
    private func makeRoom() throws(Fault) {
        while try file.usedBytes() > limitInBytes {
            let oldest = try sql.integers(
                "SELECT id FROM scans ORDER BY origin, id LIMIT ?", Value(Self.scansPerEviction))
            guard !oldest.isEmpty else { return }
            for id in oldest { try sql.deleteScan(id) }
        }
    }

    /// 25 bits for the row, 26 for the column, 9 for the floor and one for the kind.
    private static func square(of spot: Spot, isSurveyed: Bool) -> Int64 {
        let perDegree = metresPerDegree / (isSurveyed ? surveyedSquare : learnedSquare)
        let row = Int64((spot.coordinate.latitude + 90) * perDegree)
        let column = Int64((spot.coordinate.longitude + 180) * perDegree)
        let floor = Int64(spot.floor.map { $0 - ProvidedLocation.possibleFloors.lowerBound + 1 } ?? 0)
        return ((row << 26 | column) << 9 | floor) << 1 | (isSurveyed ? 1 : 0)
    }
}
