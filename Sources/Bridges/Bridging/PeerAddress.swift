import LocationSupport
import Positioning

/// `SCHEME[s]://[USER@]HOST[:PORT][/PATH]`. Errors never repeat it, since it may hold a password by mistake.
package struct PeerAddress: Sendable, Equatable {
    package let usesTLS: Bool
    package let user: String?
    package let server: HostAndPort
    /// Without its first slash.
    package let path: String

    package init(_ text: String, scheme: String, port: UInt16, tlsPort: UInt16) throws(Failure) {
        let written = text.prefix { $0 != ":" }.lowercased()
        let rest = text.drop { $0 != ":" }
        guard written == scheme || written == scheme + "s", rest.hasPrefix("://"),
            text.utf8.allSatisfy({ $0 > 0x20 && $0 != 0x7F })
        else {
            throw Failure("write it as \(scheme)://[USER@]HOST:PORT, or with \(scheme)s:// for TLS, and with no spaces")
        }
        usesTLS = written != scheme
        let whole = rest.dropFirst(3)
        let authority = whole.prefix { !"/?".contains($0) }
        // Casters take an e-mail address for a user's name, and a password may have a slash.
        let account = authority.lastIndex(of: "@").map { authority[..<$0] }
        let hidesPassword =
            whole.dropFirst(authority.count).contains("@") && authority.contains(":")
            && UInt16(authority.split(separator: ":").last ?? "") == nil
        guard account?.contains(":") != true, !hidesPassword else {
            throw Failure(
                "it holds a password, which others could read there; put that in a file, and give --password-file")
        }
        user = account.flatMap { $0.isEmpty ? nil : Self.decoded($0) }
        server = try HostAndPort(
            authority.dropFirst(account.map { $0.count + 1 } ?? 0), defaultPort: usesTLS ? tlsPort : port)
        path = Self.decoded(whole.dropFirst(authority.count).trimmingPrefix("/"))
    }

    private static func decoded(_ text: Substring) -> String {
        var (bytes, rest) = ([UInt8](), Array(text.utf8)[...])
        while let byte = rest.popFirst() {
            let digits = rest.prefix(2).compactMap(\.hexDigit)
            let isEscape = byte == UInt8(ascii: "%") && digits.count == 2
            bytes.append(isEscape ? digits[0] << 4 | digits[1] : byte)
            if isEscape { rest.removeFirst(2) }
        }
        return String(decoding: bytes, as: UTF8.self)
    }
}
