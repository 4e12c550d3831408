import CSQLite
import FoundationEssentials
import Synchronization

/// A file of raster tiles.
final class MBTiles: Sendable {
    private let database: Mutex<Database>
    let metadata: [String: String]
    let zooms: ClosedRange<Int>

    private struct Database: ~Copyable, @unchecked Sendable {
        let handle: OpaquePointer

        deinit { sqlite3_close(handle) }

        func rows(_ sql: String) throws(MapFailure) -> [[[UInt8]]] {
            var statement: OpaquePointer?
            defer { sqlite3_finalize(statement) }
            var rows: [[[UInt8]]] = []
            if sqlite3_prepare_v2(handle, sql, -1, &statement, nil) == SQLITE_OK, let statement {
                while sqlite3_step(statement) == SQLITE_ROW {
                    rows.append(
                        (0..<sqlite3_column_count(statement)).map { column in
                            let start = sqlite3_column_blob(statement, column)
                            let count = Int(sqlite3_column_bytes(statement, column))
                            return Array(UnsafeRawBufferPointer(start: start, count: count))
                        })
                }
            }
            guard sqlite3_errcode(handle) == SQLITE_DONE else {
                throw MapFailure(String(cString: sqlite3_errmsg(handle)))
            }
            return rows
        }

        func texts(_ sql: String) throws(MapFailure) -> [[String]] {
            try rows(sql).map { $0.map { String(decoding: $0, as: UTF8.self) } }
        }
    }

    init(path: String) throws(MapFailure) {
        var opened: OpaquePointer?
        guard sqlite3_open_v2(URL(filePath: path).path, &opened, SQLITE_OPEN_READONLY, nil) == SQLITE_OK, let opened
        else {
            sqlite3_close(opened)
            throw MapFailure("cannot open \(path); give an MBTiles file, or an address that starts with https://")
        }
        let database = Database(handle: opened)
        let (pairs, levels): ([[String]], [Int])
        let sample: [UInt8]?
        do {
            pairs = try database.texts("SELECT name, value FROM metadata")
            // Each on its own, so that the index answers.
            levels = try database.texts("SELECT min(zoom_level) FROM tiles UNION ALL SELECT max(zoom_level) FROM tiles")
                .compactMap { Int($0[0]) }
            sample = try database.rows("SELECT tile_data FROM tiles LIMIT 1").first?[0]
        } catch {
            throw MapFailure("\(path) is not an MBTiles file (\(error)); convert it, for example with gdal_translate")
        }
        guard let sample, let least = levels.min(), let most = levels.max() else {
            throw MapFailure("\(path) holds no tiles; export it again")
        }
        guard Self.type(of: sample) != nil else {
            throw MapFailure("\(path) holds vector or unknown tiles; give a file of PNG, JPEG or WebP tiles")
        }
        metadata = Dictionary(pairs.map { ($0[0], $0[1]) }) { first, _ in first }
        zooms = least...most
        self.database = Mutex(database)
    }

    func response(zoom: Int, column: Int, row: Int) -> HTTPResponse {
        guard (0...30).contains(zoom), (0..<1 << zoom).contains(column), (0..<1 << zoom).contains(row) else {
            return HTTPResponse(400, "a tile is ZOOM/X/Y, with X and Y below 2 to the power of ZOOM")
        }
        // MBTiles counts rows from the south.
        let place = "zoom_level = \(zoom) AND tile_column = \(column) AND tile_row = \((1 << zoom) - 1 - row)"
        do {
            let tile = try database.withLock { try $0.rows("SELECT tile_data FROM tiles WHERE \(place)") }.first?[0]
            guard let tile, let type = Self.type(of: tile) else {
                return HTTPResponse(404, code: "notFound", "the file has no such tile")
            }
            return HTTPResponse(.bytes(tile), type: type)
        } catch {
            return HTTPResponse(500, code: "unreadable", "cannot read the tile: \(error)")
        }
    }

    /// Charts mix formats in one file, whatever their metadata says.
    private static func type(of tile: [UInt8]) -> String? {
        [0x89: "image/png", 0xFF: "image/jpeg", UInt8(ascii: "R"): "image/webp"][tile.first ?? 0]
    }
}
