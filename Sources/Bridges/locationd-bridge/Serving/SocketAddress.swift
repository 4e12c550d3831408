import CLinux
import EventLoop
import Glibc
import LocationSupport
import Positioning

/// One address of IPv4 or IPv6, with its port.
struct SocketAddress: Equatable {
    let family: Int32
    private let bytes: [UInt8]

    /// Blocks for a name, so it is for the start only.
    static func all(of target: HostAndPort) throws(Failure) -> [SocketAddress] {
        // Clients try either address for this name, whatever /etc/hosts lists.
        if target.host == "localhost" {
            return try ["127.0.0.1", "::1"].map { host throws(Failure) in
                try all(of: HostAndPort(host: host, port: target.port))[0]
            }
        }
        return try Resolver.addresses(of: target.host, port: target.port, flags: 0).get().map {
            SocketAddress(family: $0.family, bytes: $0.bytes)
        }
    }

    var isLoopback: Bool {
        family == AF_INET ? bytes[4] == 127 : bytes[8..<24].elementsEqual([UInt8](repeating: 0, count: 15) + [1])
    }

    /// Whether what is sent to it reaches this machine: its own addresses, broadcasts and multicasts can be bound to.
    var reachesThisMachine: Bool {
        var anyPort = bytes
        (anyPort[2], anyPort[3]) = (0, 0)
        guard let probe = makeSocket(isDatagram: true) else { return false }
        return locationd_is_multicast(bytes)
            || SocketAddress(family: family, bytes: anyPort).use { bind(probe.number, $0, $1) } == 0
    }

    func makeSocket(isDatagram: Bool) -> Descriptor? {
        Descriptor(locationd_socket(family, isDatagram))
    }

    func use<Result>(_ call: (UnsafePointer<sockaddr>?, socklen_t) -> Result) -> Result {
        bytes.withUnsafeBytes { call($0.baseAddress?.assumingMemoryBound(to: sockaddr.self), socklen_t($0.count)) }
    }
}

extension Descriptor {
    func set(_ option: Int32, level: Int32 = SOL_SOCKET, to value: Int32 = 1) {
        var value = value
        setsockopt(number, level, option, &value, socklen_t(MemoryLayout<Int32>.size))
    }
}
