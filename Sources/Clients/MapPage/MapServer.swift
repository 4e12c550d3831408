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
    private let port: UInt16

    /// Serves until the process ends. Port 0 takes a free one.
    package init(port: UInt16, manager: LocationManager, tiles: [TileSource], attribution: String?, shown: [ShownFile])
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
        let listener = try HTTPServer.listen(on: port)
        self.port = listener.port
        gate = Gate(port: listener.port)
        try HTTPServer(headers: headers) { [self] in decide($0) }.start(on: listener.descriptor)
    }

    package var address: String { "http://127.0.0.1:\(port)/?token=\(gate.token)" }
    /// For a command line, which other users can read.
    package var singleUseAddress: String { "http://127.0.0.1:\(port)/?token=\(gate.ticket)" }

    private var headers: [String: String] {
        let images = (["'self'", "data:"] + tiles.compactMap(\.origin)).joined(separator: " ")
        return [
            "Content-Security-Policy":
                "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src \(images); "
                + "base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
            // OpenStreetMap's servers want a Referer, and must not get the token.
            "Referrer-Policy": "strict-origin",
            "Cross-Origin-Resource-Policy": "same-origin",
            "X-Content-Type-Options": "nosniff",
            "Cache-Control": "no-store",
        ]
    }

    private func decide(_ request: HTTPRequest) -> HTTPDecision {
        if let refusal = gate.refusal(of: request) { return .answer(refusal) }
        let relay = Relay(manager: manager)
        let post = ["/locationd": relay.askDaemon, "/places": relay.askPlaces][request.path]
        let method = post == nil ? "GET" : "POST"
        guard request.method == method else {
            var refusal = HTTPResponse(405, "\(request.path.quoted) takes only \(method)")
            refusal.headers["Allow"] = method
            return .answer(refusal)
        }
        return post.map { .readBody(then: $0) } ?? .answer(get(request.path))
    }

    private func get(_ path: String) -> HTTPResponse {
        if path == "/events" { return HTTPResponse(.events(EventStream(daemon: manager)), type: "text/event-stream") }
        if path == "/setup" { return HTTPResponse(json: setup) }
        if var response = files.response(for: path) {
            if path == "/" { response.headers["Set-Cookie"] = gate.cookie }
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
