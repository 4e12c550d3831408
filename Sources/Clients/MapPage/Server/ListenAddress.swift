import CMicroHTTPD
import Glibc
import LocationSupport

/// An IP address of this machine, and a port.
package struct ListenAddress: Sendable, Codable, CustomStringConvertible {
    /// After this, a phone that has left the network no longer counts as listening for alarms.
    private static let unreachableMilliseconds: Int32 = 30_000

    /// An IPv6 address has no brackets here.
    let host: String
    var port: UInt16

    /// Port 0 takes a free one.
    package init(loopbackPort: UInt16) { (host, port) = ("127.0.0.1", loopbackPort) }

    /// `ADDRESS:PORT`, with an IPv6 address in brackets.
    package init?(_ text: String) {
        guard let colon = text.lastIndex(of: ":"), let port = UInt16(text[colon...].dropFirst()),
            let host = Self.numericHost(text[..<colon].lowercased() == "localhost" ? "127.0.0.1" : text[..<colon])
        else { return nil }
        (self.host, self.port) = (host, port)
    }

    /// The address in a URL's host, unless that is a name.
    static func numericHost(_ text: Substring) -> String? {
        let isBracketed = text.hasPrefix("[") && text.hasSuffix("]")
        let family = isBracketed ? AF_INET6 : AF_INET
        var address = in6_addr()
        guard inet_pton(family, String(isBracketed ? text.dropFirst().dropLast() : text), &address) == 1 else {
            return nil
        }
        return Self.text(of: &address, family: family)
    }

    private static func text(of address: UnsafeRawPointer, family: Int32) -> String? {
        withUnsafeTemporaryAllocation(of: CChar.self, capacity: Int(INET6_ADDRSTRLEN)) { room in
            inet_ntop(family, address, room.baseAddress, socklen_t(room.count)).map { String(cString: $0) }
        }
    }

    private var isIPv6: Bool { host.contains(":") }
    private var urlHost: String { isIPv6 ? "[\(host)]" : host }
    package var isLoopback: Bool { host.hasPrefix("127.") || host == "::1" }
    package var description: String { "\(urlHost):\(port)" }

    /// The hosts for a URL. For a wildcard, those of the networks that the machine is on just now.
    var reachableHosts: [String] {
        guard host == "0.0.0.0" || host == "::" else { return [urlHost] }
        var list: UnsafeMutablePointer<ifaddrs>?
        guard getifaddrs(&list) == 0, let first = list else { return ["127.0.0.1"] }
        defer { freeifaddrs(first) }
        var (older, newer) = ([String](), [String]())
        for entry in sequence(first: first.pointee, next: { $0.ifa_next?.pointee }) {
            guard entry.ifa_flags & UInt32(IFF_RUNNING | IFF_LOOPBACK) == UInt32(IFF_RUNNING),
                let address = entry.ifa_addr
            else { continue }
            if address.pointee.sa_family == AF_INET {
                var bytes = UnsafeRawPointer(address).load(as: sockaddr_in.self).sin_addr
                older += Self.text(of: &bytes, family: AF_INET).map { [$0] } ?? []
            } else if address.pointee.sa_family == AF_INET6, isIPv6 {
                var bytes = UnsafeRawPointer(address).load(as: sockaddr_in6.self).sin6_addr
                // Browsers cannot open a link-local address.
                if let text = Self.text(of: &bytes, family: AF_INET6), !text.hasPrefix("fe80:") {
                    newer.append("[\(text)]")
                }
            }
        }
        return [older, newer].first { !$0.isEmpty } ?? ["127.0.0.1"]
    }

    /// Returns the socket. Port 0 becomes the one that was taken.
    mutating func listen(flag: String) throws(MapFailure) -> Int32 {
        var hints = addrinfo()
        (hints.ai_flags, hints.ai_socktype) = (AI_NUMERICHOST | AI_NUMERICSERV, Int32(SOCK_STREAM.rawValue))
        var found: UnsafeMutablePointer<addrinfo>?
        guard getaddrinfo(host, String(port), &hints, &found) == 0, let found else {
            throw MapFailure("\(host.quoted) is no IP address; give another \(flag)")
        }
        defer { freeaddrinfo(found) }
        let descriptor = socket(found.pointee.ai_family, hints.ai_socktype | Int32(SOCK_CLOEXEC.rawValue), 0)
        func set(_ level: Int32, _ option: Int32, to value: Int32) {
            setsockopt(descriptor, level, option, [value], socklen_t(MemoryLayout<Int32>.size))
        }
        if descriptor >= 0 {
            set(SOL_SOCKET, SO_REUSEADDR, to: 1)
            set(Int32(IPPROTO_TCP), TCP_USER_TIMEOUT, to: Self.unreachableMilliseconds)
            if isIPv6 { set(Int32(IPPROTO_IPV6), IPV6_V6ONLY, to: 0) }
        }
        var size = found.pointee.ai_addrlen
        guard descriptor >= 0, bind(descriptor, found.pointee.ai_addr, size) == 0,
            Glibc.listen(descriptor, SOMAXCONN) == 0, getsockname(descriptor, found.pointee.ai_addr, &size) == 0
        else {
            let code = errno
            let cure =
                switch code {
                case EADDRINUSE, EACCES: flag == "--port" ? "give another --port, or none" : "give another port"
                default: "give an address of this machine, or 0.0.0.0 for all of them"
                }
            throw MapFailure("cannot listen on \(self): \(String(cString: strerror(code)).lowercased()); \(cure)")
        }
        // Both families have the port in the same place.
        port = UInt16(bigEndian: UnsafeRawPointer(found.pointee.ai_addr).load(as: sockaddr_in.self).sin_port)
        return descriptor
    }
}
