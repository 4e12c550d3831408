import LocationSupport

package struct HostAndPort: Sendable, Equatable, CustomStringConvertible {
    package let host: String
    package let port: UInt16

    package init(host: String, port: UInt16) { (self.host, self.port) = (host, port) }

    package static let localGPSD = HostAndPort(host: "127.0.0.1", port: 2947)

    package var description: String { host.contains(":") ? "[\(host)]:\(port)" : "\(host):\(port)" }
}

extension HostAndPort {
    package init(_ text: Substring, defaultPort: UInt16? = nil, defaultHost: String? = nil) throws(Failure) {
        let hostEnd = text.hasPrefix("[") ? text.firstIndex(of: "]").map(text.index(after:)) : text.firstIndex(of: ":")
        let (name, rest) = (
            text[..<(hostEnd ?? text.endIndex)].filter { $0 != "[" && $0 != "]" }, text[(hostEnd ?? text.endIndex)...]
        )
        guard let host = name.isEmpty ? defaultHost : String(name),
            !host.contains(where: { $0.isWhitespace || "/?".contains($0) })
        else { throw Failure("the host is missing or malformed; write HOST:PORT, or [ADDRESS]:PORT for IPv6") }
        guard let port = rest.isEmpty ? defaultPort : UInt16(rest.dropFirst()), port > 0 else {
            throw Failure("the port must be a number from 1 to 65535, as in \(host):10110")
        }
        self.init(host: host, port: port)
    }
}
