import BaseMap
import FoundationEssentials
import HDF5
import LocationProtocol
import Places
import Synchronization

/// The map that needs no network, from Debian's packages. Each file is read when it is first needed.
final class BaseMapFiles: Sendable {
    /// One of GSHHG's resolutions.
    private struct Edition {
        /// In its files' names.
        let letter: String
        let leastZoom: Int
        /// Metres by which its lines may miss. For the full one, that is the error of its source.
        let tolerance: Int
    }

    private struct Opened {
        var lines: [String: BinnedLines] = [:]
        var towns: TownLabels?
    }

    /// Finest first.
    private static let editions = [
        Edition(letter: "f", leastZoom: 10, tolerance: 100), Edition(letter: "h", leastZoom: 7, tolerance: 200),
        Edition(letter: "i", leastZoom: 5, tolerance: 1000), Edition(letter: "l", leastZoom: 2, tolerance: 5000),
        Edition(letter: "c", leastZoom: 0, tolerance: 25_000),
    ]
    private static let folder = "/usr/share/gmt-gshhg"

    private let opened = Mutex(Opened())

    func response(zoom: Int, column: Int, row: Int) -> HTTPResponse {
        guard let frame = TileFrame(zoom: zoom, column: column, row: row) else {
            return HTTPResponse(400, "a tile is ZOOM/X/Y, with a ZOOM up to \(TileFrame.deepestZoom)")
        }
        let edition = Self.editions.first {
            $0.leastZoom <= zoom && FileManager.default.fileExists(atPath: Self.path(.shores, $0))
        }
        return opened.withLock { opened in
            guard let edition, let shores = Self.lines(.shores, edition, in: &opened),
                let borders = Self.lines(.borders, edition, in: &opened),
                let tile = BaseTile(frame, shores: shores, borders: borders), let towns = Self.towns(in: &opened)
            else {
                return HTTPResponse(
                    503, code: "unreadable",
                    "its data is missing or damaged; run: sudo apt install --reinstall gmt-gshhg-low gmt-gshhg-high "
                        + "libtimezonemap-data")
            }
            return HTTPResponse(json: Self.json(tile, towns: towns.labels(in: frame), tolerance: edition.tolerance))
        }
    }

    private static func path(_ kind: BinnedLines.Kind, _ edition: Edition) -> String {
        "\(folder)/binned_\(kind == .shores ? "GSHHS" : "border")_\(edition.letter).nc"
    }

    private static func lines(_ kind: BinnedLines.Kind, _ edition: Edition, in opened: inout Opened) -> BinnedLines? {
        let path = path(kind, edition)
        if opened.lines[path] == nil { opened.lines[path] = BinnedLines(kind, read: HDF5File(path: path).integers) }
        return opened.lines[path]
    }

    private static func towns(in opened: inout Opened) -> TownLabels? {
        if opened.towns == nil, let data = FileManager.default.contents(atPath: ListedTown.debianList) {
            opened.towns = data.withUnsafeBytes { try? ListedTown.all(in: $0) }.map(TownLabels.init)
        }
        return opened.towns
    }

    private static func json(_ tile: BaseTile, towns: [TownLabels.Label], tolerance: Int) -> [UInt8] {
        JSONWriter.line { json in
            func member(_ name: StaticString, _ paths: [BaseTile.Path]) {
                json.key(name)
                json.array(paths) { json, path in
                    json.array(path.flatMap { [$0.x, $0.y] }) { $0.number(Double($1), decimals: 0) }
                }
            }
            member("land", tile.landRings)
            member("shores", tile.shores)
            member("borders", tile.borders)
            json.member("tolerance", tolerance)
            json.key("towns")
            json.array(towns) { json, town in
                json.object { json in
                    json.member("name", town.name)
                    json.member("rank", town.rank)
                    json.members(of: town.point)
                }
            }
        }
    }
}
