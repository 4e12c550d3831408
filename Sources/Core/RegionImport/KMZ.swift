import CZip
import FoundationEssentials
import GeoFiles

/// A zip archive of KML files, whose main one may link to the others.
final class KMZ {
    private let archive: OpaquePointer
    private let names: [String]
    /// The KML files that have not been read, by their paths in lower case.
    private var unread: [String: Int] = [:]
    private var unpackedBytes = 0

    static func features(in bytes: [UInt8], limit: Int) throws(FileFault) -> [Feature] {
        try bytes.withUnsafeBytes { raw in Result { () throws(FileFault) in try KMZ(raw).features(limit: limit) } }
            .get()
    }

    private init(_ bytes: UnsafeRawBufferPointer) throws(FileFault) {
        guard let archive = locationd_zip_open(bytes.baseAddress, bytes.count) else {
            throw FileFault("this zip archive is broken or cut short; export the KMZ again")
        }
        self.archive = archive
        names = (0..<UInt64(max(zip_get_num_entries(archive, 0), 0))).map {
            zip_get_name(archive, $0, 0).map { String(cString: $0) } ?? ""
        }
        for (index, name) in names.enumerated() {
            let path = Self.path(name, from: "")
            if path.hasSuffix(".kml"), !path.hasPrefix("__macosx/") { unread[path] = index }
        }
    }

    deinit { zip_discard(archive) }

    private func features(limit: Int) throws(FileFault) -> [Feature] {
        guard let main = unread["doc.kml"] ?? unread.values.min() else {
            throw FileFault(
                "this zip archive holds no KML file; save a spreadsheet as CSV UTF-8, "
                    + "and convert a shapefile with `ogr2ogr -t_srs EPSG:4326 OUT.geojson IN.shp`")
        }
        let all = Set(unread.keys)
        unread[Self.path(names[main], from: "")] = nil
        var (features, due) = ([Feature](), [main][...])
        while let index = due.popFirst() {
            for var feature in try read(index, isMain: index == main, limit: limit) {
                let target = feature.link.map { Self.path(URLComponents(string: $0)?.path ?? $0, from: names[index]) }
                if let target, all.contains(target), feature.link?.firstRange(of: "://") == nil {
                    due += [unread.removeValue(forKey: target)].compactMap(\.self)
                } else {
                    if index != main { feature.place += " of \(names[index])" }
                    features.append(feature)
                }
            }
            try Feature.check(count: features.count, limit: limit)
        }
        return features
            + unread.values.sorted().map { index in
                var stray = Feature(place: names[index])
                stray.problem = "the archive's main file does not link to it; unpack it, and use it by itself"
                return stray
            }
    }

    private func read(_ index: Int, isMain: Bool, limit: Int) throws(FileFault) -> [Feature] {
        do { return try KMLReader.features(in: unpack(index), limit: limit) } catch {
            throw isMain ? error : FileFault("\(names[index]):\(error)")
        }
    }

    private func unpack(_ index: Int) throws(FileFault) -> [UInt8] {
        guard let file = zip_fopen_index(archive, UInt64(index), 0) else {
            throw FileFault("cannot unpack it: \(String(cString: zip_strerror(archive))); export the KMZ again")
        }
        defer { zip_fclose(file) }
        var document: [UInt8] = []
        var piece = [UInt8](repeating: 0, count: 65_536)
        while case let count = zip_fread(file, &piece, UInt64(piece.count)), count != 0 {
            guard count > 0 else {
                throw FileFault("cannot unpack it: \(String(cString: zip_file_strerror(file))); export the KMZ again")
            }
            document += piece[..<Int(count)]
            unpackedBytes += Int(count)
            guard unpackedBytes <= FeatureFile.largest else { throw FeatureFile.tooLarge }
        }
        return document
    }

    /// Where a link in the file `origin` leads.
    private static func path(_ link: String, from origin: String) -> String {
        func parts(_ path: String) -> [Substring] { path.lowercased().split(whereSeparator: "/\\".contains) }
        var path = Array(parts(origin).dropLast())
        for part in parts(link) where part != "." {
            if part == ".." { _ = path.popLast() } else { path.append(part) }
        }
        return path.joined(separator: "/")
    }
}
