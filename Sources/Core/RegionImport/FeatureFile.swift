import GeoFiles

/// Reads GeoJSON, KML, KMZ, GPX and CSV, telling them apart by their content.
package enum FeatureFile {
    /// In bytes.
    package static let largest = 128 << 20
    /// How many printable characters at the file's start are read to tell its format.
    private static let sampleCharacters = 4096
    private static let gpxPieceBytes = 65_536

    package static func features(in bytes: [UInt8]) throws(FileFault) -> [Feature] {
        guard bytes.count <= largest else { throw tooLarge }
        if bytes.starts(with: "PK\u{3}\u{4}".utf8) { return try KMLReader.features(in: KMZ.document(in: bytes)) }
        // XML names its own encoding, which may be UTF-16.
        let start = bytes.lazy.filter { (0x21..<0x7F).contains($0) }.prefix(Self.sampleCharacters).map { $0 | 0x20 }
        if start.first == UInt8(ascii: "<") {
            return try Array(start).firstRange(of: "<gpx".utf8) == nil
                ? KMLReader.features(in: bytes) : gpxFeatures(in: bytes)
        }
        guard let decoded = String(validating: bytes, as: UTF8.self), !bytes.contains(0) else {
            throw FileFault("this is not UTF-8 text; save it as UTF-8 (in a spreadsheet: CSV UTF-8)")
        }
        let text = Array(decoded.trimmingPrefix("\u{FEFF}").utf8)
        guard start.first != nil else { throw FileFault("the file is empty") }
        return try text.first { $0 > 0x20 } == UInt8(ascii: "{")
            ? GeoJSON.features(in: text) : PointTable.features(in: text)
    }

    static let tooLarge = FileFault("it is larger than the limit of \(largest >> 20) MiB; split it")

    private static func gpxFeatures(in bytes: [UInt8]) throws(FileFault) -> [Feature] {
        let reader = GPXReader()
        var features: [Feature] = []
        for start in Array(stride(from: 0, to: bytes.count, by: gpxPieceBytes)) + [nil] {
            let (points, fault) =
                start.map { bytes[$0...].prefix(gpxPieceBytes).withUnsafeBufferPointer(reader.consume) }
                ?? reader.consume(nil)
            if let fault { throw fault }
            for point in points { add(point, to: &features) }
        }
        return features
    }

    private static func add(_ point: GPXPoint, to features: inout [Feature]) {
        if point.kind == .waypoint || point.startsSegment || features.last?.lines.isEmpty != false {
            features.append(Feature(place: "line \(point.line)"))
        }
        let last = features.count - 1
        if point.kind == .waypoint {
            (features[last].name, features[last].properties) = (point.values["name"], point.values)
            // Garmin's name for a waypoint's alarm circle.
            if point.values["radius"] == nil { features[last].properties["radius"] = point.values["proximity"] }
        } else if features[last].lines.isEmpty {
            features[last].lines = [[]]
        }
        switch point.coordinate {
        case .success(let coordinate) where point.kind == .waypoint: features[last].points = [coordinate]
        case .success(let coordinate): features[last].lines[0].append(coordinate)
        case .failure(let fault): features[last].problem = fault.message
        }
    }
}
