import LocationClient
import LocationProtocol
import LocationSupport

/// The map's routes.
package struct MapServer: Sendable {
    private let manager: LocationManager
    private let tiles: [TileSource]
    private let setup, embeddedSetup: [UInt8]
    private let files: PageFiles
    private let baseMap = BaseMapFiles()
    private let pins: PinStore
    private let gate: Gate
    /// With the port that was taken.
    package let site: Site

    /// Serves until the process ends. Without `sharing`, its token ends with it.
    package init(
        site: Site, certificate: Certificate?, sharing: SharingFolder?, stateFolder: String, manager: LocationManager,
        content: MapContent
    )
        throws(MapFailure)
    {
        self.manager = manager
        tiles = content.tiles
        setup = content.setup
        embeddedSetup = content.setup(embeddedBy: site.embeddingOrigins ?? [])
        pins = PinStore(folder: SharingFolder.path(inStateFolder: stateFolder))
        files = try PageFiles()
        var site = site
        let listener = try site.address.listen(flag: sharing == nil ? "--port" : "--listen")
        self.site = site
        gate = Gate(site: site, sharing: sharing)
        try sharing?.store(site)
        try HTTPServer(headers: headers) { [self] in decide($0) }.start(on: listener, certificate: certificate)
    }

    package var address: String { site.links(token: gate.token ?? "")[0] }
    /// For a command line, which other users can read.
    package var singleUseAddress: String { site.links(token: gate.ticket)[0] }
    package var embeddingAddress: String? { site.embeddingLink(token: gate.token ?? "") }

    private var headers: [String: String] {
        [
            "Content-Security-Policy": policy(embeddedBy: []),
            // OpenStreetMap's servers want a Referer, and must not get the token.
            "Referrer-Policy": "strict-origin",
            "Cross-Origin-Resource-Policy": "same-origin",
            "X-Content-Type-Options": "nosniff",
            "Cache-Control": "no-store",
        ]
    }

    private func policy(embeddedBy origins: [String]) -> String {
        let images = (["'self'", "data:"] + tiles.compactMap(\.origin) + origins).joined(separator: " ")
        return "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src \(images); "
            + "media-src blob:; base-uri 'none'; form-action 'none'; frame-ancestors "
            + (origins.isEmpty ? "'none'" : origins.joined(separator: " "))
    }

    private func decide(_ request: HTTPRequest) -> HTTPDecision {
        let pass: Gate.Pass
        do { pass = try gate.admit(request) } catch { return .answer(HTTPResponse(403, code: "denied", "\(error)")) }
        let post = pass.embeddedPath == nil ? post(request.path) : nil
        let method = post == nil ? "GET" : "POST"
        guard request.method == method else {
            var refusal = HTTPResponse(405, "\((pass.embeddedPath ?? request.path).quoted) takes only \(method)")
            refusal.headers["Allow"] = method
            return .answer(refusal)
        }
        guard let path = pass.embeddedPath else { return post ?? .answer(get(request.path, token: pass.token)) }
        var response = path == "/setup" ? HTTPResponse(json: embeddedSetup) : getForAll(path, pass: pass)
        response.headers["Content-Security-Policy"] = policy(embeddedBy: (site.embeddingOrigins ?? []).map(\.text))
        // The gate lets another origin ask for the script alone.
        response.headers["Access-Control-Allow-Origin"] = request.origin
        return .answer(response)
    }

    private func post(_ path: String) -> HTTPDecision? {
        let relay = Relay(manager: manager)
        switch path {
        case "/locationd": return .readBody(upTo: Limits.requestBytes, then: relay.askDaemon)
        case "/places": return .readBody(upTo: Limits.requestBytes, then: relay.askPlaces)
        case "/file": return .readBody(upTo: ShownFile.largestUpload, then: ShownFile.response)
        case "/pins":
            return .readBody(upTo: Limits.requestBytes) { [pins] body in
                do throws(LocationError) { return HTTPResponse(json: try PinRequest.answer(body, from: pins)) } catch {
                    return HTTPResponse(error)
                }
            }
        default: return nil
        }
    }

    private func get(_ path: String, token: String) -> HTTPResponse {
        if path == "/journal" { return Relay(manager: manager).recentEvents() }
        if path == "/setup" { return HTTPResponse(json: setup) }
        var response = getForAll(path, pass: Gate.Pass(token: token))
        if path == "/" { response.headers["Set-Cookie"] = gate.cookie(for: token) }
        return response
    }

    /// What an embedded map gets too.
    private func getForAll(_ path: String, pass: Gate.Pass) -> HTTPResponse {
        if path == "/events" {
            let stream = EventStream(daemon: manager, isPositionOnly: pass.embeddedPath != nil) { [gate] in
                gate.token == pass.token
            }
            return HTTPResponse(.events(stream), type: "text/event-stream")
        }
        if path == "/ping" { return HTTPResponse(json: Array("{}".utf8)) }
        if let response = files.response(for: path) { return response }
        let parts = path.split(separator: "/")
        let numbers = parts.dropFirst(2).compactMap { Int($0) }
        guard parts.count == 5, parts[0] == "tiles", numbers.count == 3,
            let tile = parts[1] == "base"
                ? baseMap.response : tiles.first(where: { $0.route == parts[1] })?.file?.response
        else { return HTTPResponse(404, code: "notFound", "there is nothing at \(path.quoted)") }
        return tile(numbers[0], numbers[1], numbers[2])
    }
}
