import CommandOptions
import FoundationEssentials
import LocationClient
import LocationSupport
import MapPage

/// The flags that say what the map shows.
extension MapContent {
    static let options = [
        OptionSpec("directions", help: "show the way to the PLACE"),
        .from,
        OptionSpec("mode", value: "MODE", help: "for --directions: one of \(TravelMode.choices) (default driving)"),
        OptionSpec("show", value: "FILE", help: "draw a GeoJSON, GPX, KML, KMZ or CSV file; may be repeated"),
        OptionSpec(
            "tiles", value: "URL_OR_MBTILES",
            help: "the standard layer, or none for the offline map alone (default: OpenStreetMap, after asking)"),
        OptionSpec("satellite-tiles", value: "URL_OR_MBTILES", help: "the satellite layer"),
        OptionSpec("label-tiles", value: "URL_OR_MBTILES", help: "what the hybrid layer draws over it"),
        OptionSpec(
            "overlay-tiles", value: "NAME=URL_OR_MBTILES", help: "a layer on top, such as sea marks; may be repeated"),
        OptionSpec("attribution", value: "TEXT", help: "the credit that your tiles ask for"),
        .placesSocket,
    ]

    init(_ invocation: Invocation) async throws {
        self.init()
        let options = invocation.options
        tiles = try layers(options) + overlays(options)
        attribution = options.value("attribution")
        files = try options.values("show").map(shownFile)
        travelMode = try directionsMode(options)
        if let text = options.value("from") { start = try await Stop(Place(text), by: invocation) }
        if !options.operands.isEmpty {
            place = try await Stop(Place(options.operands.joined(separator: " ")), by: invocation)
        }
    }
}

extension MapContent.Stop {
    fileprivate init(_ place: Place, by invocation: Invocation) async throws {
        let found = try await invocation.placemark(of: place)
        self.init(found, title: found.text, caveat: found.caveat)
    }
}

private func directionsMode(_ options: ParsedOptions) throws -> TravelMode? {
    guard options.has("directions") else {
        guard let flag = ["from", "mode"].first(where: options.has) else { return nil }
        throw UsageError(message: "--\(flag) only applies with --directions; add that, or drop the option")
    }
    guard !options.operands.isEmpty else {
        throw UsageError(message: "--directions needs a PLACE to go to; give a name, an address or LAT,LON")
    }
    return try options.travelMode()
}

private func layers(_ options: ParsedOptions) throws -> [TileSource] {
    let flags: [(String, TileSource.Layer)] = [
        ("tiles", .standard), ("satellite-tiles", .satellite), ("label-tiles", .labels),
    ]
    return try flags.compactMap { flag, layer in
        guard let text = options.value(flag) ?? (layer == .standard ? TileSource.openStreetMap : nil) else {
            return nil
        }
        // A file of that name is still what it means.
        if text.lowercased() == "none", (try? TileSource(text, for: layer)) == nil { return nil }
        do { return try TileSource(text, for: layer) } catch { throw UsageError(message: "--\(flag): \(error)") }
    }
}

private func overlays(_ options: ParsedOptions) throws -> [TileSource] {
    var names: Set<String> = []
    return try options.values("overlay-tiles").enumerated().map { number, text in
        let parts = text.split(separator: "=", maxSplits: 1, omittingEmptySubsequences: false).map {
            String($0).trimmed
        }
        // An address without a name may have = in its query.
        guard parts.count == 2, !parts.contains(""), parts[0].firstRange(of: "://") == nil else {
            throw UsageError(
                message: "--overlay-tiles takes the button's name and then the tiles, as in Seamarks=marks.mbtiles")
        }
        guard names.insert(parts[0]).inserted else {
            throw UsageError(message: "--overlay-tiles: two layers are called \(parts[0].quoted); rename one")
        }
        do { return try TileSource(parts[1], for: .overlay(name: parts[0], number: number)) } catch {
            throw UsageError(message: "--overlay-tiles: \(error)")
        }
    }
}

private func shownFile(at path: String) throws -> ShownFile {
    let features = try readFeatures(at: path)
    for feature in features {
        if let problem = feature.problem { Output.warn("\(path): \(feature.place) is not drawn: \(problem)") }
    }
    return ShownFile(name: URL(filePath: path).lastPathComponent, features: features)
}
