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
        let daemon = locationd_serve_http(
            listener, 256, 60,
            { context, connection, path, method, _, piece, size, state in
                guard let context, let path, let method, let size, let state else { return locationd_http_hang_up }
                let server = Unmanaged<HTTPServer>.fromOpaque(context).takeUnretainedValue()
                guard let pending = state.pointee else {
                    return server.begin(String(cString: method), String(cString: path), on: connection, state: state)
                }
                defer { size.pointee = 0 }
                return server.receive(
                    UnsafeRawBufferPointer(start: piece, count: size.pointee),
                    into: Unmanaged<Upload>.fromOpaque(pending).takeUnretainedValue(), on: connection)
            },
            { _, _, state, _ in
                if let pending = state?.pointee.take() { Unmanaged<Upload>.fromOpaque(pending).release() }
            }, Unmanaged.passRetained(self).toOpaque())
        guard daemon != nil else { throw MapFailure("cannot start the web server; check the limit on threads") }
    }

    private func begin(
        _ method: String, _ path: String, on connection: OpaquePointer?,
        state: UnsafeMutablePointer<UnsafeMutableRawPointer?>
    ) -> MHD_Result {
        func value(_ kind: MHD_ValueKind, _ name: String) -> String? {
            MHD_lookup_connection_value(connection, kind, name).map { String(cString: $0) }
        }
        let request = HTTPRequest(
            method: method, path: path, token: value(locationd_http_query, "token"),
            host: value(locationd_http_header, "Host"), origin: value(locationd_http_header, "Origin"),
            cookie: { value(locationd_http_cookie, $0) })
        // An answer at this point would close the connection, so even one that is ready waits for the request's end.
        let upload =
            switch decide(request) {
            case .answer(let response): Upload { _ in response }
            case .readBody(let answer): Upload(answer: answer)
            }
        state.pointee = Unmanaged.passRetained(upload).toOpaque()
        return locationd_http_go_on
    }

    private func receive(_ piece: UnsafeRawBufferPointer, into upload: Upload, on connection: OpaquePointer?)
        -> MHD_Result
    {
        let fits = upload.bytes.count <= Limits.requestBytes
        guard piece.isEmpty else {
            if fits { upload.bytes += piece }
            return locationd_http_go_on
        }
        return send(
            fits
                ? upload.answer(upload.bytes)
                : HTTPResponse(413, code: "limitExceeded", "a request may have \(Limits.requestBytes >> 20) MiB"),
            on: connection)
    }

    private func send(_ response: HTTPResponse, on connection: OpaquePointer?) -> MHD_Result {
        let handle: OpaquePointer?
        switch response.body {
        case .bytes(var bytes):
            handle = MHD_create_response_from_buffer(bytes.count, &bytes, locationd_http_copy)
        case .events(let stream):
            handle = MHD_create_response_from_callback(
                UInt64.max, 16_384,
                { context, _, buffer, room in
                    let stream = context.map { Unmanaged<EventStream>.fromOpaque($0).takeUnretainedValue() }
                    // -1 is MHD_CONTENT_READER_END_OF_STREAM.
                    return stream?.read(into: UnsafeMutableRawBufferPointer(start: buffer, count: room)) ?? -1
                }, Unmanaged.passRetained(stream).toOpaque(),
                { context in context.map { Unmanaged<EventStream>.fromOpaque($0).release() } })
        }
        defer { MHD_destroy_response(handle) }
        for (name, value) in headers.merging(response.headers, uniquingKeysWith: { $1 }) {
            MHD_add_response_header(handle, name, value)
        }
        return MHD_queue_response(connection, response.status, handle)
    }
}
