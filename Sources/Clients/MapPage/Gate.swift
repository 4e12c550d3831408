import Synchronization

/// Keeps out other users of this machine, and other sites in this user's browser.
final class Gate: Sendable {
    /// Hexadecimal digits in a token: 128 bits.
    private static let secretDigits = 32

    let token = Gate.secret()
    /// Anyone can read the browser's command line, so it gets a token that works only once.
    let ticket = Gate.secret()
    private let isTicketSpent = Mutex(false)
    /// Includes the port, since browsers share cookies among the ports of a host.
    private let cookieName: String

    init(port: UInt16) { cookieName = "locationd-map-\(port)" }

    var cookie: String { "\(cookieName)=\(token); Path=/; HttpOnly; SameSite=Strict" }

    func refusal(of request: HTTPRequest) -> HTTPResponse? {
        // Any port will do, since ssh may forward another one.
        guard let host = request.host, ["127.0.0.1", "localhost"].contains(host.prefix { $0 != ":" }),
            host.drop(while: { $0 != ":" }).dropFirst().allSatisfy(\.isNumber)
        else { return HTTPResponse(403, code: "denied", "the Host must be 127.0.0.1 or localhost") }
        guard request.origin == nil || request.origin == "http://\(host)" else {
            return HTTPResponse(403, code: "denied", "the Origin must be the map's own page")
        }
        if Self.matches(request.token, token) || Self.matches(request.cookie(cookieName), token) { return nil }
        if request.path == "/", Self.matches(request.token, ticket), spendTicket() { return nil }
        return HTTPResponse(
            403, code: "denied", "the token is missing or wrong; open the address that locationctl map printed")
    }

    private func spendTicket() -> Bool {
        isTicketSpent.withLock { isSpent in
            defer { isSpent = true }
            return !isSpent
        }
    }

    private static func secret() -> String {
        String((0..<secretDigits).compactMap { _ in "0123456789abcdef".randomElement() })
    }

    /// Compares in constant time, so that timing does not reveal how much of a guess was right.
    private static func matches(_ given: String?, _ secret: String) -> Bool {
        guard let given, given.utf8.count == secret.utf8.count else { return false }
        return zip(given.utf8, secret.utf8).reduce(0) { $0 | ($1.0 ^ $1.1) } == 0
    }
}
