import Synchronization

/// Keeps out other users of this machine and of its network, and other sites in this user's browser.
final class Gate: Sendable {
    /// Hexadecimal digits in a token: 128 bits.
    private static let secretDigits = 32
    /// 400 days, the longest that browsers allow. Each visit renews it.
    private static let cookieSeconds = 400 * 86_400

    /// Anyone can read the browser's command line, so it gets a token that works only once.
    let ticket = Gate.secret()
    private let isTicketSpent = Mutex(false)
    private let site: Site
    /// With one, the token is the lasting one, and the map may be reached by other hosts than loopback.
    private let sharing: SharingFolder?
    private let tokenOfThisRun = Gate.secret()

    init(site: Site, sharing: SharingFolder?) { (self.site, self.sharing) = (site, sharing) }

    /// Nil admits nobody.
    var token: String? { sharing.map(\.storedToken) ?? tokenOfThisRun }

    /// Includes the port, since browsers share cookies among the ports of a host.
    private var cookieName: String { "locationd-map-\(site.address.port)" }

    func cookie(for token: String) -> String {
        "\(cookieName)=\(token); Path=/; HttpOnly; SameSite=Strict"
            + (sharing == nil ? "" : "; Max-Age=\(Self.cookieSeconds)") + (site.fingerprint == nil ? "" : "; Secure")
    }

    /// Returns the token that admits the request.
    func admit(_ request: HTTPRequest) throws(MapFailure) -> String {
        // Any port will do, since ssh may forward another one.
        guard let host = request.host, case let port = host.reversed().prefix(while: \.isNumber),
            case let name = host.dropLast(host.dropLast(port.count).hasSuffix(":") ? port.count + 1 : 0),
            sharing == nil ? name == "127.0.0.1" || name == "localhost" : site.isOwn(host: name)
        else {
            throw MapFailure(
                sharing == nil
                    ? "the Host must be 127.0.0.1 or localhost"
                    : "the Host must be this machine's address or name; for another name, start the map with --host")
        }
        guard request.origin == nil || request.origin == "\(site.scheme)://\(host)" else {
            throw MapFailure("the Origin must be the map's own page")
        }
        if let token {
            if Self.matches(request.token, token) || Self.matches(request.cookie(cookieName), token) { return token }
            if request.path == "/", Self.matches(request.token, ticket), spendTicket() { return token }
        }
        throw MapFailure(
            sharing == nil
                ? "the token is missing or wrong; open the address that locationctl map printed"
                : "the token is missing, wrong or revoked; open the address that locationctl map --show-address prints")
    }

    private func spendTicket() -> Bool {
        isTicketSpent.withLock { isSpent in
            defer { isSpent = true }
            return !isSpent
        }
    }

    static func isSecret(_ text: String) -> Bool { text.count == secretDigits && text.allSatisfy(\.isHexDigit) }

    static func secret() -> String {
        String((0..<secretDigits).compactMap { _ in "0123456789abcdef".randomElement() })
    }

    /// Compares in constant time, so that timing does not reveal how much of a guess was right.
    private static func matches(_ given: String?, _ secret: String) -> Bool {
        guard let given, given.utf8.count == secret.utf8.count else { return false }
        return zip(given.utf8, secret.utf8).reduce(0) { $0 | ($1.0 ^ $1.1) } == 0
    }
}
