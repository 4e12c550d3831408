import CMicroHTTPD
import Glibc

/// libmicrohttpd. Each connection has a thread, so a handler may block.
final class HTTPServer: Sendable {
    /// A body on its way in.
    private final class Upload {
        var bytes: [UInt8] = []
        let decision: HTTPDecision

        init(_ decision: HTTPDecision) { self.decision = decision }
    }

    private static let mostConnections: UInt32 = 256
    /// One device on the network cannot shut out the others.
    private static let mostConnectionsOfOneHost: UInt32 = 128
    private static let idleSeconds: UInt32 = 60
    /// The most of an event stream that libmicrohttpd asks for at once.
    private static let streamBlockBytes = 16_384

    private let headers: [String: String]
    private let decide: @Sendable (HTTPRequest) -> HTTPDecision

    /// `headers` go with every response.
    init(headers: [String: String], decide: @escaping @Sendable (HTTPRequest) -> HTTPDecision) {
        self.headers = headers
        self.decide = decide
    }

    /// Serves until the process ends.
    func start(on listener: Int32, certificate: Certificate?) throws(MapFailure) {
        let callbacks = UnsafeMutablePointer<locationd_http_callbacks>.allocate(capacity: 1)
        callbacks.pointee = locationd_http_callbacks(
            handle: { context, connection, path, method, piece, size, state in
                guard let context, let path, let method, let size, let state else { return false }
                let server = Unmanaged<HTTPServer>.fromOpaque(context).takeUnretainedValue()
                guard let pending = state.pointee else {
                    let upload = server.begin(String(cString: method), String(cString: path), on: connection)
                    state.pointee = Unmanaged.passRetained(upload).toOpaque()
                    return true
                }
                defer { size.pointee = 0 }
                return server.receive(
                    UnsafeRawBufferPointer(start: piece, count: size.pointee),
                    into: Unmanaged<Upload>.fromOpaque(pending).takeUnretainedValue(), on: connection)
            }, finish: { pending in pending.map { Unmanaged<Upload>.fromOpaque($0).release() } },
            context: Unmanaged.passRetained(self).toOpaque())
        guard
            locationd_http_serve(
                listener, Self.mostConnections, Self.mostConnectionsOfOneHost, Self.idleSeconds,
                certificate.flatMap { strdup($0.chain) }, certificate.flatMap { strdup($0.key) }, callbacks)
        else {
            throw MapFailure("cannot start the web server; check the limit on threads")
        }
    }

    private func begin(_ method: String, _ path: String, on connection: OpaquePointer?) -> Upload {
        func text(_ found: UnsafePointer<CChar>?) -> String? { found.map { String(cString: $0) } }
        let request = HTTPRequest(
            method: method, path: path, token: text(locationd_http_query(connection, "token")),
            host: text(locationd_http_header(connection, "Host")),
            origin: text(locationd_http_header(connection, "Origin")),
            cookie: { text(locationd_http_cookie(connection, $0)) })
        // An answer at this point would close the connection, so even one that is ready waits for the request's end.
        return Upload(decide(request))
    }

    /// False hangs up.
    private func receive(_ piece: UnsafeRawBufferPointer, into upload: Upload, on connection: OpaquePointer?) -> Bool {
        guard piece.isEmpty else {
            // Whoever has no token gets no memory.
            if case .readBody(let limit, _) = upload.decision, upload.bytes.count <= limit { upload.bytes += piece }
            return true
        }
        let response =
            switch upload.decision {
            case .answer(let response): response
            case .readBody(let limit, let answer) where upload.bytes.count <= limit: answer(upload.bytes)
            case .readBody(let limit, _):
                HTTPResponse(413, code: "limitExceeded", "a request may have \(limit >> 20) MiB")
            }
        return send(response, on: connection)
    }

    private func send(_ response: HTTPResponse, on connection: OpaquePointer?) -> Bool {
        let handle: OpaquePointer?
        switch response.body {
        case .bytes(let bytes):
            handle = locationd_http_copy(bytes, bytes.count)
        case .events(let stream):
            handle = locationd_http_stream(
                Self.streamBlockBytes, Unmanaged.passRetained(stream).toOpaque(),
                { context, _, buffer, room in
                    let stream = context.map { Unmanaged<EventStream>.fromOpaque($0).takeUnretainedValue() }
                    return stream?.read(into: UnsafeMutableRawBufferPointer(start: buffer, count: room)) ?? -1
                }, { context in context.map { Unmanaged<EventStream>.fromOpaque($0).release() } })
        }
        guard let handle else { return false }
        defer { MHD_destroy_response(handle) }
        for (name, value) in headers.merging(response.headers, uniquingKeysWith: { $1 }) {
            MHD_add_response_header(handle, name, value)
        }
        return locationd_http_send(connection, response.status, handle)
    }
}
