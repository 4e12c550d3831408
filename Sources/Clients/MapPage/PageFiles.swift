import FoundationEssentials

/// The page's own files and Debian's Leaflet, by the path that each is served at. No other file can be asked for.
struct PageFiles {
    private static let leafletFolder = "/usr/share/javascript/leaflet"
    private static let leaflet = [
        "libjs-leaflet": ["leaflet.min.js", "leaflet.css"],
        "libjs-leaflet.markercluster": ["leaflet.markercluster.min.js", "MarkerCluster.css"],
    ]
    private static let types = [
        "html": "text/html; charset=utf-8", "css": "text/css", "js": "text/javascript", "svg": "image/svg+xml",
    ]

    private var files: [String: URL] = [:]

    init() throws(MapFailure) {
        for (package, names) in Self.leaflet {
            for name in names {
                guard FileManager.default.isReadableFile(atPath: "\(Self.leafletFolder)/\(name)") else {
                    throw MapFailure(
                        "\(Self.leafletFolder)/\(name) of \(package) is missing; run: sudo apt install "
                            + Self.leaflet.keys.sorted().joined(separator: " "))
                }
                files["/leaflet/\(name)"] = URL(filePath: "\(Self.leafletFolder)/\(name)")
            }
        }
        let folder = try Self.folder()
        for name in (try? FileManager.default.contentsOfDirectory(atPath: folder.path)) ?? [] {
            files[name == "index.html" ? "/" : "/\(name)"] = folder.appending(path: name)
        }
    }

    func response(for path: String) -> HTTPResponse? {
        guard let file = files[path], let type = Self.types[file.pathExtension], let data = try? Data(contentsOf: file)
        else { return nil }
        return HTTPResponse(.bytes(Array(data)), type: type)
    }

    /// Under the program's own prefix, or else in the sources that it was built from.
    private static func folder() throws(MapFailure) -> URL {
        let program = (try? FileManager.default.destinationOfSymbolicLink(atPath: "/proc/self/exe")) ?? "/"
        let installed = URL(filePath: program).deletingLastPathComponent().deletingLastPathComponent()
            .appending(path: "share/locationd/map")
        let source = URL(filePath: #filePath).deletingLastPathComponent().appending(path: "Page")
        for folder in [installed, source] where FileManager.default.isReadableFile(atPath: folder.path + "/index.html")
        {
            return folder
        }
        throw MapFailure("the map's page is missing from \(installed.path); install locationd again")
    }
}
