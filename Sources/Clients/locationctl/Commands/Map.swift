import CommandOptions
import FoundationEssentials
import MapPage

extension Command {
    static let map = Command(
        name: "map", summary: "Show a live map in a browser, with regions and an anchor watch.",
        options: [
            OptionSpec("port", value: "N", help: "listen on this port of 127.0.0.1 (default: a free one)"),
            OptionSpec("no-open", help: "only print the address"),
            OptionSpec(
                "tiles", value: "URL_OR_MBTILES", help: "the standard layer (default: OpenStreetMap, after asking)"),
            OptionSpec("satellite-tiles", value: "URL_OR_MBTILES", help: "the satellite layer"),
            OptionSpec("label-tiles", value: "URL_OR_MBTILES", help: "what the hybrid layer draws over it"),
            OptionSpec("attribution", value: "TEXT", help: "the credit that your tiles ask for"),
            OptionSpec("show", value: "FILE", help: "draw a GeoJSON, GPX, KML, KMZ or CSV file; may be repeated"),
            .placesSocket,
        ] + MapSharing.options,
        examples: ["--show walk.gpx", "--tiles chart.mbtiles", "--no-open --port 8080", "--listen 0.0.0.0:8947 --tls"]
    ) { invocation in
        let options = invocation.options
        if options.has("show-address") || options.has("revoke") {
            return try await MapSharing.showAddress(revokes: options.has("revoke"), asJSON: invocation.wantsJSON)
        }
        guard let port = UInt16(options.value("port") ?? "0") else {
            throw UsageError(message: "--port must be a whole number up to 65535")
        }
        let sharing = try MapSharing(options)
        let server = try MapServer(
            site: sharing?.site ?? Site(address: ListenAddress(loopbackPort: port)), certificate: sharing?.certificate,
            sharing: sharing?.folder, manager: invocation.places, tiles: tileSources(options),
            attribution: options.value("attribution"), shown: options.values("show").map(shownFile))
        if let sharing {
            MapSharing.show(server.site, token: sharing.token, asJSON: invocation.wantsJSON)
        } else if invocation.wantsJSON {
            Output.printJSON { $0.member("address", server.address) }
        } else {
            Output.print(server.address)
        }
        if sharing == nil, !options.has("no-open") { openBrowser(at: server.singleUseAddress) }
        while true { try await Task.sleep(for: .seconds(86_400)) }
    }
}

private func tileSources(_ options: ParsedOptions) throws -> [TileSource] {
    let flags: [(String, TileSource.Layer)] = [
        ("tiles", .standard), ("satellite-tiles", .satellite), ("label-tiles", .labels),
    ]
    return try flags.compactMap { flag, layer in
        guard let text = options.value(flag) ?? (layer == .standard ? TileSource.openStreetMap : nil) else {
            return nil
        }
        do { return try TileSource(text, for: layer) } catch { throw UsageError(message: "--\(flag): \(error)") }
    }
}

private func shownFile(at path: String) throws -> ShownFile {
    let features = try readFeatures(at: path)
    for feature in features {
        if let problem = feature.problem { Output.warn("\(path): \(feature.place) is not drawn: \(problem)") }
    }
    return ShownFile(name: URL(filePath: path).lastPathComponent, features: features)
}

/// xdg-open may last as long as the browser does.
private func openBrowser(at address: String) {
    Task {
        func advise(_ failure: String) { Output.warn("xdg-open \(failure); open the address in a browser yourself") }
        do {
            let ending = try await ChildProcess(
                ["xdg-open", address], environment: ProcessInfo.processInfo.environment
            )
            .wait()
            if ending != .status(0) { advise(ending.description) }
        } catch {
            advise("\(error)")
        }
    }
}
