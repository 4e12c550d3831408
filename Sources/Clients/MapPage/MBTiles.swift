import FoundationEssentials
import SQLite
import Synchronization

/// A file of raster tiles.
final class MBTiles: Sendable {
    private static let deepestZoom = 30

    private let database: Mutex<SQLiteDatabase>
    let metadata: [String: String]
    let zooms: ClosedRange<Int>

    init(path: String) throws(MapFailure) {
        guard let database = try? SQLiteDatabase(reading: URL(filePath: path).path) else {
            throw MapFailure("cannot open \(path); give an MBTiles file, or an address that starts with https://")
        }
        var pairs: [(String, String)] = []
        var levels: [Int] = []
        var sample: [UInt8]?
        do {
            try database.run("SELECT name, value FROM metadata") { pairs.append(($0.text(0), $0.text(1))) }
            // SQLite answers a lone min() or max() from the index, but scans the table for both in one SELECT.
            try database.run("SELECT min(zoom_level) FROM tiles UNION ALL SELECT max(zoom_level) FROM tiles") {
                if let level = Int($0.text(0)) { levels.append(level) }
            }
            try database.run("SELECT tile_data FROM tiles LIMIT 1") { sample = $0.bytes(0) }
        } catch {
            throw MapFailure(
                "\(path) is not an MBTiles file (\(error.message)); convert it, for example with gdal_translate")
        }
        guard let sample, let least = levels.min(), let most = levels.max() else {
            throw MapFailure("\(path) holds no tiles; export it again")
        }
        guard Self.type(of: sample) != nil else {
            throw MapFailure("\(path) holds vector or unknown tiles; give a file of PNG, JPEG or WebP tiles")
        }
        metadata = Dictionary(pairs) { first, _ in first }
        zooms = least...most
        self.database = Mutex(database)
    }

    func response(zoom: Int, column: Int, row: Int) -> HTTPResponse {
        guard (0...Self.deepestZoom).contains(zoom), (0..<1 << zoom).contains(column), (0..<1 << zoom).contains(row)
        else {
            return HTTPResponse(400, "a tile is ZOOM/X/Y, with X and Y below 2 to the power of ZOOM")
        }
        let rowFromSouth = (1 << zoom) - 1 - row
        do throws(SQLiteDatabase.Fault) {
            let tile = try database.withLock { database throws(SQLiteDatabase.Fault) in
                var tile: [UInt8]?
                try database.run(
                    "SELECT tile_data FROM tiles WHERE zoom_level = ? AND tile_column = ? AND tile_row = ? LIMIT 1",
                    .integer(Int64(zoom)), .integer(Int64(column)), .integer(Int64(rowFromSouth))
                ) { tile = $0.bytes(0) }
                return tile
            }
            guard let tile, let type = Self.type(of: tile) else {
                return HTTPResponse(404, code: "notFound", "the file has no such tile")
            }
            return HTTPResponse(.bytes(tile), type: type)
        } catch {
            return HTTPResponse(500, code: "unreadable", "cannot read the tile: \(error.message)")
        }
    }

    /// Charts mix formats in one file, whatever their metadata says.
    private static func type(of tile: [UInt8]) -> String? {
        [0x89: "image/png", 0xFF: "image/jpeg", UInt8(ascii: "R"): "image/webp"][tile.first ?? 0]
    }
}
