import Access
import Geofencing
import LocationModel
import Monitoring
import SQLite

/// The tables of regions. States have their own, since changing a row would write its whole polygon again.
extension SQLiteDatabase {
    private static let batchLength = 2048
    private static let addedColumns: [(name: String, format: Int64)] = [
        ("required_accuracy", 2), ("blind_time", 2), ("alarm", 3), ("snooze_time", 3),
    ]

    func put(_ stored: StoredRegion) throws(Fault) {
        let (region, circle) = (stored.region, stored.region.circle)
        try run(
            "DELETE FROM regions WHERE owner = ? AND identifier = ? AND id != ?", Value(stored.owner.number),
            Value(region.identifier), Value(stored.row))
        try run(
            """
            INSERT INTO regions (id, owner, identifier, latitude, longitude, radius, polygons,
                notify_on_entry, notify_on_exit, margin, confirm_time, dwell_time, required_accuracy, blind_time,
                alarm, snooze_time)
            VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12, ?13, ?14, ?15, ?16)
            ON CONFLICT (id) DO UPDATE
            SET notify_on_entry = ?8, notify_on_exit = ?9, margin = ?10, confirm_time = ?11, dwell_time = ?12,
                required_accuracy = ?13, blind_time = ?14, alarm = ?15, snooze_time = ?16
            """,
            Value(stored.row), Value(stored.owner.number), Value(region.identifier), Value(circle?.center.latitude),
            Value(circle?.center.longitude), Value(circle?.radius),
            region.polygons.map { .blob(Self.pack($0)) } ?? .null,
            Value(region.notifyOnEntry), Value(region.notifyOnExit), Value(region.margin), Value(region.confirmTime),
            Value(region.dwellTime), Value(region.requiredAccuracy), Value(region.blindTime),
            Value(region.alarm?.rawValue), Value(region.snoozeTime))
    }

    func set(_ memory: RegionMemory, row: Int64) throws(Fault) {
        try run(
            "REPLACE INTO states SELECT id, ?, ? FROM regions WHERE id = ?", Value(memory.enteredAt?.milliseconds),
            Value(memory.hasDwelt), Value(row))
    }

    func regions(inFormat format: Int64) throws(Fault) -> [[(record: StoredRegion, boundary: Boundary)]] {
        let missing = Self.addedColumns.filter { $0.format > format }.map { ", NULL AS \($0.name)" }
        let table = "(SELECT *\(missing.joined()) FROM regions)"
        try checkTypes(in: table)
        var batches: [[(record: StoredRegion, boundary: Boundary)]] = []
        try run(
            """
            SELECT id, owner, identifier, latitude, longitude, radius, polygons, notify_on_entry, notify_on_exit,
                margin, confirm_time, dwell_time, entered_at, has_dwelt, required_accuracy, blind_time, alarm, snooze_time
            FROM \(table) LEFT JOIN states ON region = id
            """
        ) { row throws(Fault) in
            var region: Region
            if let latitude = row.real(3), let longitude = row.real(4), let radius = row.real(5),
                case let center = Coordinate(latitude: latitude, longitude: longitude), center.isValid,
                (0...Region.largestRadius).contains(radius)
            {
                region = Region(identifier: row.text(2), center: center, radius: radius)
            } else if let polygons = Self.unpack(row.bytes(6)) {
                region = Region(identifier: row.text(2), polygons: polygons)
            } else {
                throw .damage("the region \(row.text(2).quoted) has no valid shape")
            }
            (region.notifyOnEntry, region.notifyOnExit) = (row.integer(7) != 0, row.integer(8) != 0)
            (region.margin, region.confirmTime, region.dwellTime) = (row.real(9), row.real(10), row.real(11))
            (region.requiredAccuracy, region.blindTime) = (row.real(14), row.real(15))
            (region.alarm, region.snoozeTime) = (Region.AlarmSide(rawValue: row.text(16)), row.real(17))
            guard let owner = Owner(stored: row.integer(1)), let boundary = try? Boundary(region.shape) else {
                throw .damage("the region \(row.text(2).quoted) has no valid owner or polygon")
            }
            var stored = StoredRegion(row: row.integer(0), owner: owner, region: region)
            if !row.isNull(13) {
                let enteredAt = row.isNull(12) ? nil : Timestamp(milliseconds: row.integer(12))
                stored.memory = RegionMemory(enteredAt: enteredAt, hasDwelt: row.integer(13) != 0)
            }
            if batches.last?.count ?? .max >= Self.batchLength {
                batches.append([])
                batches[batches.count - 1].reserveCapacity(Self.batchLength)
            }
            batches[batches.count - 1].append((stored, boundary))
        }
        return batches
    }

    /// SQLite would read text as 0, and so turn an option off with no error.
    private func checkTypes(in table: String) throws(Fault) {
        let amounts = [
            "radius", "margin", "confirm_time", "dwell_time", "required_accuracy", "blind_time", "snooze_time",
        ].map {
            "coalesce(\($0), 0) NOT BETWEEN 0 AND 1e308"
        }
        try requireNone(
            "the region",
            in: """
                SELECT identifier FROM \(table) LEFT JOIN states ON region = id
                WHERE typeof(owner) != 'integer' OR typeof(identifier) != 'text'
                    OR typeof(latitude) NOT IN ('real', 'null') OR typeof(longitude) NOT IN ('real', 'null')
                    OR notify_on_entry NOT IN (0, 1) OR notify_on_exit NOT IN (0, 1) OR has_dwelt NOT IN (0, 1)
                    OR typeof(entered_at) NOT IN ('integer', 'null') OR required_accuracy = 0
                    OR alarm NOT IN ('outside', 'inside')
                    OR \(amounts.joined(separator: " OR "))
                """)
    }

    /// Little-endian doubles. For each polygon its number of rings; for each ring its number of corners; for
    /// each corner longitude and latitude.
    private static func pack(_ polygons: [Polygon]) -> [UInt8] {
        var numbers: [Double] = []
        for polygon in polygons {
            numbers.append(Double(polygon.rings.count))
            for ring in polygon.rings {
                numbers.append(Double(ring.count))
                for corner in ring { numbers += [corner.longitude, corner.latitude] }
            }
        }
        return numbers.map(\.bitPattern.littleEndian).withUnsafeBytes(Array.init)
    }

    private static func unpack(_ bytes: [UInt8]) -> [Polygon]? {
        var numbers = bytes.withUnsafeBytes { raw in
            (0..<raw.count / 8).map {
                Double(bitPattern: UInt64(littleEndian: raw.loadUnaligned(fromByteOffset: 8 * $0, as: UInt64.self)))
            }
        }[...]
        func count(ofItemsSized size: Int) -> Int? {
            numbers.popFirst().flatMap { Int(exactly: $0) }.flatMap { $0 > 0 && $0 <= numbers.count / size ? $0 : nil }
        }
        var polygons: [Polygon] = []
        while !numbers.isEmpty {
            guard let ringCount = count(ofItemsSized: 1) else { return nil }
            var rings: [[Coordinate]] = []
            for _ in 0..<ringCount {
                guard let corners = count(ofItemsSized: 2), numbers.prefix(2 * corners).allSatisfy({ abs($0) <= 360 })
                else { return nil }
                rings.append(
                    (0..<corners).map { _ in
                        let longitude = numbers.removeFirst()
                        return Coordinate(latitude: numbers.removeFirst(), longitude: longitude)
                    })
            }
            polygons.append(Polygon(rings: rings))
        }
        return polygons.isEmpty ? nil : polygons
    }
}
