import CommandOptions
import FoundationEssentials
import MapPage

extension Command {
    static let map = Command(
        name: "map", operands: "[PLACE]", summary: "Show a live map in a browser, with regions and an anchor watch.",
        options: [
            OptionSpec("port", value: "N", help: "listen on this port of 127.0.0.1 (default: a free one)"),
            OptionSpec("no-open", help: "only print the address"),
        ] + MapContent.options + MapSharing.options + [
            OptionSpec("embed-origin", value: "ORIGIN", help: "let this site's pages embed the map; may be repeated")
        ],
        examples: [
            "Monaco --directions", "--show walk.gpx", "--tiles none", "--tiles chart.mbtiles", "--no-open --port 8080",
            "--listen 0.0.0.0:8947 --tls",
        ]
    ) { invocation in
        let options = invocation.options
        if options.has("show-address") || options.has("revoke") {
            return try await MapSharing.showAddress(revokes: options.has("revoke"), asJSON: invocation.wantsJSON)
        }
        guard let port = UInt16(options.value("port") ?? "0") else {
            throw UsageError(message: "--port must be a whole number up to 65535")
        }
        let origins = try options.values("embed-origin").map { text in
            do { return try EmbeddingOrigin(text) } catch { throw UsageError(message: "--embed-origin: \(error)") }
        }
        let sharing = try MapSharing(options)
        var site = sharing?.site ?? Site(address: ListenAddress(loopbackPort: port))
        site.embeddingOrigins = origins.isEmpty ? nil : origins
        let server = try MapServer(
            site: site, certificate: sharing?.certificate, sharing: sharing?.folder, stateFolder: stateFolder(),
            manager: invocation.places, content: await MapContent(invocation))
        if let sharing {
            MapSharing.show(server.site, token: sharing.token, asJSON: invocation.wantsJSON)
        } else if invocation.wantsJSON {
            Output.printJSON { json in
                json.member("address", server.address)
                json.member("embedding", server.embeddingAddress)
            }
        } else {
            Output.print([server.address] + MapSharing.lines(forEmbedding: server.embeddingAddress))
        }
        if sharing == nil, !options.has("no-open") { openBrowser(at: server.singleUseAddress) }
        while true { try await Task.sleep(for: .seconds(86_400)) }
    }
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
