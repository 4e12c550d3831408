import CGnuTLS
import FoundationEssentials
import LocationSupport

/// What the server shows for TLS, and its key, as PEM text.
package struct Certificate: Sendable {
    /// Far more than a new key and its certificate take.
    private static let mostBytes = 4096

    let chain: String
    let key: String
    /// SHA-256, as browsers show it.
    package let fingerprint: String

    /// The two may be one file.
    package init(at path: String, keyAt keyPath: String) throws(MapFailure) {
        func text(at path: String) throws(MapFailure) -> String {
            guard let data = FileManager.default.contents(atPath: path) else {
                throw MapFailure("cannot read \(path); check that it is there, and that this user may read it")
            }
            return String(decoding: data, as: UTF8.self)
        }
        (chain, key) = (try text(at: path), try text(at: keyPath))
        var digest = [UInt8](repeating: 0, count: 32)
        let code = locationd_tls_check(chain, key, &digest)
        guard code >= 0 else {
            throw MapFailure(
                "\(path) and \(keyPath) are no certificate and its key: \(String(cString: gnutls_strerror(code))) "
                    + "Give both as PEM, the key without a password")
        }
        fingerprint = digest.map { String(String(0x100 + Int($0), radix: 16, uppercase: true).dropFirst()) }
            .joined(separator: ":")
    }

    /// A new key and its self-signed certificate, as the text of one file.
    static func make(for name: String) throws(MapFailure) -> String {
        var text = [CChar](repeating: 0, count: mostBytes)
        let code = locationd_tls_make(name, &text, mostBytes - 1)
        guard code >= 0 else {
            throw MapFailure(
                "cannot make a certificate: \(String(cString: gnutls_strerror(code))) Give --certificate and --key")
        }
        return String(cBuffer: text)
    }
}
