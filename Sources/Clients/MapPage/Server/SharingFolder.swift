import FoundationEssentials
import Glibc
import LocationProtocol
import LocationSupport

/// What a map that serves the network keeps from one start to the next. Only its user can read it.
package struct SharingFolder: Sendable {
    private let path: String

    static func path(inStateFolder state: String) -> String { state + "/map" }

    package init(inStateFolder state: String) throws(MapFailure) {
        path = Self.path(inStateFolder: state)
        try? FileManager.default.createDirectory(atPath: path, withIntermediateDirectories: true)
        guard chmod(path, 0o700) == 0 else {
            throw MapFailure(
                "cannot keep the token in \(path): \(String(cString: strerror(errno)).lowercased()); set XDG_STATE_HOME"
            )
        }
    }

    /// Read anew each time, so that a running server heeds a revocation.
    var storedToken: String? { read("token").map(\.trimmed).flatMap { Gate.isSecret($0) ? $0 : nil } }

    /// Makes one the first time.
    package func token() throws(MapFailure) -> String {
        guard access("\(path)/token", F_OK) == 0 else { return try replaceToken() }
        guard let storedToken else {
            throw MapFailure("\(path)/token is damaged or cannot be read; `locationctl map --revoke` makes a new one")
        }
        return storedToken
    }

    package func replaceToken() throws(MapFailure) -> String {
        let token = Gate.secret()
        try write(token + "\n", to: "token")
        return token
    }

    /// Makes one the first time.
    package func certificate() throws(MapFailure) -> Certificate {
        let name = "certificate.pem"
        if access("\(path)/\(name)", F_OK) != 0 { try write(Certificate.make(for: Site.machineName), to: name) }
        return try Certificate(at: "\(path)/\(name)", keyAt: "\(path)/\(name)")
    }

    /// That of the map which was started last.
    package var site: Site? { read("site.json").flatMap { try? decodeJSON(Site.self, from: Data($0.utf8)) } }

    func store(_ site: Site) throws(MapFailure) {
        let encoder = JSONEncoder()
        encoder.outputFormatting = .sortedKeys
        let text = String(decoding: (try? encoder.encode(site)) ?? Data(), as: UTF8.self)
        // A full disk must not keep a map from starting as it did before.
        if read("site.json") != text { try write(text, to: "site.json") }
    }

    private func read(_ name: String) -> String? {
        FileManager.default.contents(atPath: "\(path)/\(name)").map { String(decoding: $0, as: UTF8.self) }
    }

    private func write(_ text: String, to name: String) throws(MapFailure) {
        // This syncs the new file before it takes the old one's name.
        guard (try? Data(text.utf8).write(to: URL(filePath: "\(path)/\(name)"), options: .atomic)) != nil,
            chmod("\(path)/\(name)", 0o600) == 0
        else { throw MapFailure("cannot write \(path)/\(name); check the disk") }
        // A revoked token must not come back with a power cut.
        let folder = open(path, O_RDONLY | O_CLOEXEC)
        fsync(folder)
        close(folder)
    }
}
