import Glibc
import LocationSupport

/// Where a map is served, and by which names.
package struct Site: Sendable, Codable {
    /// What home routers and mDNS put after a machine's name.
    private static let localDomains = ["", ".local", ".lan", ".home", ".home.arpa", ".fritz.box"]

    package var address: ListenAddress
    /// The user's own names for the machine, in lower case.
    let names: [String]
    /// Of the certificate. Nil without TLS.
    package let fingerprint: String?
    /// Nil while embedding is off.
    package var embeddingOrigins: [EmbeddingOrigin]?

    package init(address: ListenAddress, names: [String] = [], fingerprint: String? = nil) {
        (self.address, self.names, self.fingerprint) = (address, names.map { $0.lowercased() }, fingerprint)
    }

    static var machineName: String {
        var name = [CChar](repeating: 0, count: 256)
        gethostname(&name, name.count - 1)
        return String(cBuffer: name).lowercased()
    }

    var scheme: String { fingerprint == nil ? "http" : "https" }

    /// Whether a browser that asks for this host, without its port, means this machine. A stranger's name that points
    /// here would make the map part of their site.
    func isOwn(host: Substring) -> Bool {
        let name = host.lowercased()
        return ListenAddress.numericHost(host) != nil || name == "localhost" || names.contains(name)
            || Self.localDomains.contains { name == Self.machineName + $0 }
    }

    /// What to open.
    package func links(token: String) -> [String] { origins.map { "\($0)/?token=\(token)" } }

    /// What a page imports to embed the map.
    package func embeddingLink(token: String) -> String? {
        embeddingOrigins.map { _ in origins[0] + Gate.embeddingPrefix + Gate.embeddingKey(for: token) + Gate.script }
    }

    private var origins: [String] {
        (names.isEmpty ? address.reachableHosts : names).map { "\(scheme)://\($0):\(address.port)" }
    }
}
