import LocationClient
import LocationProtocol
import LocationSupport

/// The map's routes.
package struct MapServer: Sendable {
    private let manager: LocationManager
    private let tiles: [TileSource]
    private let setup: [UInt8]
    private let files: PageFiles
    private let gate: Gate
    /// With the port that was taken.
    package let site: Site

    /// Serves until the process ends. Without `sharing`, its token ends with it.
    package init(
        site: Site, certificate: Certificate?, sharing: SharingFolder?, manager: LocationManager, tiles: [TileSource],
        attribution: String?, shown: [ShownFile]
    )
        throws(MapFailure)
    {
        self.manager = manager
        self.tiles = tiles
        setup = JSONWriter.line { json in
            json.member("attribution", attribution)
            json.key("tiles")
            json.array(tiles) { json, source in json.object { source.describe(to: &$0) } }
            json.key("files")
            json.array(shown) { json, file in json.object { file.describe(to: &$0) } }
        }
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

    private var headers: [String: String] {
        let images = (["'self'", "data:"] + tiles.compactMap(\.origin)).joined(separator: " ")
        return [
            "Content-Security-Policy":
                "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src \(images); "
                + "media-src blob:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
            // OpenStreetMap's servers want a Referer, and must not get the token.
            "Referrer-Policy": "strict-origin",
            "Cross-Origin-Resource-Policy": "same-origin",
            "X-Content-Type-Options": "nosniff",
            "Cache-Control": "no-store",
        ]
    }

    private func decide(_ request: HTTPRequest) -> HTTPDecision {
        let token: String
        do { token = try gate.admit(request) } catch { return .answer(HTTPResponse(403, code: "denied", "\(error)")) }
        let relay = Relay(manager: manager)
        let post = ["/locationd": relay.askDaemon, "/places": relay.askPlaces][request.path]
        let method = post == nil ? "GET" : "POST"
        guard request.method == method else {
            var refusal = HTTPResponse(405, "\(request.path.quoted) takes only \(method)")
            refusal.headers["Allow"] = method
            return .answer(refusal)
        }
        return post.map { .readBody(then: $0) } ?? .answer(get(request.path, token: token))
    }

    private func get(_ path: String, token: String) -> HTTPResponse {
        if path == "/events" {
            let stream = EventStream(daemon: manager) { [gate] in gate.token == token }
            return HTTPResponse(.events(stream), type: "text/event-stream")
        }
        if path == "/journal" { return Relay(manager: manager).recentEvents() }
        if path == "/ping" { return HTTPResponse(json: Array("{}".utf8)) }
        if path == "/setup" { return HTTPResponse(json: setup) }
        if var response = files.response(for: path) {
            if path == "/" { response.headers["Set-Cookie"] = gate.cookie(for: token) }
            return response
        }
        let parts = path.split(separator: "/")
        let numbers = parts.dropFirst(2).compactMap { Int($0) }
        guard parts.count == 5, parts[0] == "tiles", numbers.count == 3,
            let file = tiles.first(where: { $0.layer.rawValue == parts[1] })?.file
        else { return HTTPResponse(404, code: "notFound", "there is nothing at \(path.quoted)") }
        return file.response(zoom: numbers[0], column: numbers[1], row: numbers[2])
    }
}
