import CGnuTLS
import Synchronization

/// Keeps out other users of this machine and of its network, and other sites in this user's browser.
final class Gate: Sendable {
    /// What admits a request.
    struct Pass {
        let token: String
        /// For an embedded map, the path after its key.
        var embeddedPath: String?
    }

    /// An embedded map has its key in the path, since a frame in another site gets no cookies.
    static let embeddingPrefix = "/embed/"
    /// The one file that the embedding page itself loads.
    static let script = "/mapView.js"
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

    func admit(_ request: HTTPRequest) throws(MapFailure) -> Pass {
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
        let otherOrigin = request.origin == "\(site.scheme)://\(host)" ? nil : request.origin
        if request.path.hasPrefix(Self.embeddingPrefix) { return try admitEmbedded(request.path, from: otherOrigin) }
        guard otherOrigin == nil else { throw MapFailure("the Origin must be the map's own page") }
        if let token {
            if Self.matches(request.token, token) || Self.matches(request.cookie(cookieName), token) {
                return Pass(token: token)
            }
            if request.path == "/", Self.matches(request.token, ticket), spendTicket() { return Pass(token: token) }
        }
        throw MapFailure(
            sharing == nil
                ? "the token is missing or wrong; open the address that locationctl map printed"
                : "the token is missing, wrong or revoked; open the address that locationctl map --show-address prints")
    }

    private func admitEmbedded(_ path: String, from otherOrigin: String?) throws(MapFailure) -> Pass {
        guard let origins = site.embeddingOrigins else {
            throw MapFailure("embedding is off; start the map with --embed-origin and your page's origin")
        }
        let rest = path.dropFirst(Self.embeddingPrefix.count)
        let key = rest.prefix { $0 != "/" }
        guard let token, Self.matches(String(key), Self.embeddingKey(for: token)) else {
            throw MapFailure("the key is wrong or revoked; use the address for embedding that locationctl map prints")
        }
        let embeddedPath = String(rest.dropFirst(key.count))
        if let otherOrigin, embeddedPath != Self.script || !origins.contains(where: { $0.text == otherOrigin }) {
            throw MapFailure("only a page from an --embed-origin may embed the map, and only through its script")
        }
        return Pass(token: token, embeddedPath: embeddedPath)
    }

    /// It ends with the token and does not reveal it. Pages hold it, so it must stay the same in every release.
    static func embeddingKey(for token: String) -> String {
        var digest = [UInt8](repeating: 0, count: 32)
        let purpose = "embed"
        guard gnutls_hmac_fast(GNUTLS_MAC_SHA256, token, token.utf8.count, purpose, purpose.utf8.count, &digest) >= 0
        else { return secret() }
        return digest.prefix(secretDigits / 2).map { String(String(0x100 + Int($0), radix: 16).dropFirst()) }.joined()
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
