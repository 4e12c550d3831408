import CMicroHTTPD
import Glibc
import LocationProtocol

/// libmicrohttpd on loopback. Each connection has a thread, so a handler may block.
final class HTTPServer: Sendable {
    /// A body on its way in.
    private final class Upload {
        var bytes: [UInt8] = []
        let answer: ([UInt8]) -> HTTPResponse

        init(answer: @escaping ([UInt8]) -> HTTPResponse) { self.answer = answer }
    }

    private static let mostConnections: UInt32 = 256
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

    /// Port 0 takes a free one.
    static func listen(on port: UInt16) throws(MapFailure) -> (descriptor: Int32, port: UInt16) {
        let descriptor = socket(AF_INET, Int32(SOCK_STREAM.rawValue | SOCK_CLOEXEC.rawValue), 0)
        var isOn: Int32 = 1
        setsockopt(descriptor, SOL_SOCKET, SO_REUSEADDR, &isOn, socklen_t(MemoryLayout<Int32>.size))
        var address = sockaddr_in()
        address.sin_family = sa_family_t(AF_INET)
        address.sin_port = port.bigEndian
        address.sin_addr.s_addr = inet_addr("127.0.0.1")
        var size = socklen_t(MemoryLayout<sockaddr_in>.size)
        let code = withUnsafeMutablePointer(to: &address) { pointer in
            pointer.withMemoryRebound(to: sockaddr.self, capacity: 1) {
                bind(descriptor, $0, size) == 0 && Glibc.listen(descriptor, SOMAXCONN) == 0
                    && getsockname(descriptor, $0, &size) == 0 ? 0 : errno
            }
        }
        guard code == 0 else {
            let cause = String(cString: strerror(code)).lowercased()
            throw MapFailure("cannot listen on 127.0.0.1:\(port): \(cause); give another --port, or none")
        }
        return (descriptor, UInt16(bigEndian: address.sin_port))
    }

    /// Serves until the process ends.
    func start(on listener: Int32) throws(MapFailure) {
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
        guard locationd_http_serve(listener, Self.mostConnections, Self.idleSeconds, callbacks) else {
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
        return switch decide(request) {
        case .answer(let response): Upload { _ in response }
        case .readBody(let answer): Upload(answer: answer)
        }
    }

    /// False hangs up.
    private func receive(_ piece: UnsafeRawBufferPointer, into upload: Upload, on connection: OpaquePointer?) -> Bool {
        let fits = upload.bytes.count <= Limits.requestBytes
        guard piece.isEmpty else {
            if fits { upload.bytes += piece }
            return true
        }
        return send(
            fits
                ? upload.answer(upload.bytes)
                : HTTPResponse(413, code: "limitExceeded", "a request may have \(Limits.requestBytes >> 20) MiB"),
            on: connection)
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
