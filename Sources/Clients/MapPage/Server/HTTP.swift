import LocationModel
import LocationProtocol

struct HTTPRequest {
    let method: String
    /// Decoded, and without the query.
    let path: String
    /// From the query.
    let token: String?
    let host: String?
    let origin: String?
    let cookie: (_ name: String) -> String?
}

struct HTTPResponse {
    enum Body {
        case bytes([UInt8])
        case events(EventStream)
    }

    var status: UInt32 = 200
    var headers: [String: String]
    let body: Body

    init(_ body: Body, type: String) {
        self.body = body
        headers = ["Content-Type": type]
    }

    init(json: [UInt8]) { self.init(.bytes(json), type: "application/json") }

    /// In the form of the daemon's errors.
    init(_ status: UInt32, code: String = "invalidRequest", _ message: String) {
        self.init(
            json: JSONWriter.line { json in
                json.member("type", "error")
                json.member("code", code)
                json.member("message", message)
            })
        self.status = status
    }

    init(_ error: LocationError) {
        let status: UInt32 =
            switch error.code {
            case .invalidRequest, .limitExceeded: 400
            case .denied, .regionMonitoringDenied: 403
            case .notFound: 404
            default: 503
            }
        self.init(status, code: error.code.rawValue, error.message)
    }
}

/// What to do about a request whose headers have arrived.
enum HTTPDecision {
    case answer(HTTPResponse)
    case readBody(upTo: Int, then: ([UInt8]) -> HTTPResponse)
}
