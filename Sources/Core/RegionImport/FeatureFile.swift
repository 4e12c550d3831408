import GeoFiles
import LocationSupport

/// Reads GeoJSON, KML, KMZ, GPX and CSV, telling them apart by their content.
package enum FeatureFile {
    /// In bytes.
    package static let largest = 128 << 20
    /// Rows or features, unless the caller names a lower limit.
    package static let mostFeatures = 1_000_000
    private static let gpxPieceBytes = 65_536

    /// `nameColumn` is the column or the property that gives the names, if not a usual one. A property for which
    /// `keeps` is false may be dropped, to save memory.
    package static func features(
        in bytes: [UInt8], nameColumn: String? = nil, limit: Int = mostFeatures, keeps: (String) -> Bool = { _ in true }
    )
        throws(FileFault) -> [Feature]
    {
        guard bytes.count <= largest else { throw tooLarge }
        if bytes.starts(with: "PK\u{3}\u{4}".utf8) {
            return try KMZ.features(in: bytes, limit: limit).named(nameColumn)
        }
        // XML names its own encoding, which may be UTF-16.
        let start = bytes.first { (0x21..<0x7F).contains($0) }
        if start == UInt8(ascii: "<") {
            let isGPX = rootElement(of: bytes) == "gpx"
            return try (isGPX ? gpxFeatures(in: bytes, limit: limit) : KMLReader.features(in: bytes, limit: limit))
                .named(nameColumn)
        }
        guard String(validating: bytes, as: UTF8.self) != nil, !bytes.contains(0) else {
            throw FileFault("this is not UTF-8 text; save it as UTF-8 (in a spreadsheet: CSV UTF-8)")
        }
        guard start != nil else { throw FileFault("the file is empty") }
        let nameKey = nameColumn?.trimmed.lowercased()
        let text = bytes.dropFirst(bytes.starts(with: "\u{FEFF}".utf8) ? 3 : 0)
        return try text.first { $0 > 0x20 } == UInt8(ascii: "{")
            ? GeoJSON.features(in: text, limit: limit) { $0 == nameKey || keeps($0) }.named(nameColumn)
            : Table.features(in: text, nameColumn: nameColumn, limit: limit)
    }

    static let tooLarge = FileFault("it is larger than the limit of \(largest >> 20) MiB; split it")

    private static func gpxFeatures(in bytes: [UInt8], limit: Int) throws(FileFault) -> [Feature] {
        let reader = GPXReader()
        var features: [Feature] = []
        for start in Array(stride(from: 0, to: bytes.count, by: gpxPieceBytes)) + [nil] {
            let (points, fault) =
                start.map { bytes[$0...].prefix(gpxPieceBytes).withUnsafeBufferPointer(reader.consume) }
                ?? reader.consume(nil)
            if let fault { throw fault }
            for point in points { add(point, to: &features) }
            try Feature.check(count: features.count, limit: limit)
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

extension [Feature] {
    fileprivate func named(_ property: String?) throws(FileFault) -> [Feature] {
        guard let property, case let key = property.trimmed.lowercased(), !isEmpty else { return self }
        guard contains(where: { $0.properties[key] != nil }) else {
            if key == "name" { return self }
            let found = Set(lazy.flatMap(\.properties.keys)).sorted()
            throw FileFault("it has no property \(property.quoted); it has \(found.listed)")
        }
        return map { feature in
            var named = feature
            named.name = feature.properties[key]
            return named
        }
    }
}

extension [String] {
    /// Titles for a message.
    var listed: String {
        let mostShown = 30
        return isEmpty
            ? "none" : prefix(mostShown).map(\.quoted).joined(separator: ", ") + (count > mostShown ? ", …" : "")
    }
}
