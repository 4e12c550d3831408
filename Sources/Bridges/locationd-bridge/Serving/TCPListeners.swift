import CommandOptions
import EventLoop
import Glibc
import LocationSupport
import Positioning

/// The ports on which a bridge takes clients.
final class TCPListeners {
    static let mostClients = 512
    /// The kernel would otherwise hold minutes of stale positions for a client that has stalled.
    private static let sendBufferBytes: Int32 = 32_768

    private var listeners: [Listener] = []
    private let crowding = Condition(recovery: "there is room for clients again")

    static func option(port: UInt16) -> OptionSpec {
        OptionSpec(
            "listen", value: "ADDRESS:PORT",
            help: "where clients connect (localhost:\(port)); repeat it.\nWhoever can connect sees the position")
    }

    /// A port alone, or with no address, is on the loopback interface.
    static func addresses(in settings: BridgeSettings, port: UInt16) throws(Failure) -> [HostAndPort] {
        try settings.all("listen") { text throws(Failure) in
            try HostAndPort(Int(text) == nil ? text[...] : ":\(text)", defaultPort: port, defaultHost: "localhost")
        }
    }

    init(
        _ targets: [HostAndPort], on loop: EventLoop, clients: @escaping () -> Int,
        accept: @escaping (Descriptor) -> Void
    ) throws(Failure) {
        for target in targets {
            let addresses = try SocketAddress.all(of: target)
            for socket in try Self.sockets(on: addresses, named: target) {
                listeners.append(Listener(socket))
                try listeners.last?.start(on: loop) { [crowding] client in
                    let isFull = clients() >= Self.mostClients
                    crowding.note(isFull ? "clients are turned away: the limit is \(Self.mostClients)" : nil)
                    guard !isFull else { return }
                    client.set(TCP_NODELAY, level: Int32(IPPROTO_TCP))
                    client.set(SO_KEEPALIVE)
                    client.set(SO_SNDBUF, to: Self.sendBufferBytes)
                    accept(client)
                }
            }
            if addresses.allSatisfy(\.isLoopback) {
                Log.info("listening on \(target); every user of this machine can see the position there")
            } else {
                Log.warning("listening on \(target); whoever can connect sees the position, with no password")
            }
        }
    }

    /// One family of addresses may be switched off on this machine.
    private static func sockets(on addresses: [SocketAddress], named target: HostAndPort) throws(Failure)
        -> [Descriptor]
    {
        var (sockets, code) = ([Descriptor](), EADDRNOTAVAIL)
        for address in addresses {
            guard let socket = address.makeSocket(isDatagram: false) else { continue }
            socket.set(SO_REUSEADDR)
            if address.use({ bind(socket.number, $0, $1) }) == 0, listen(socket.number, SOMAXCONN) == 0 {
                sockets.append(socket)
                continue
            }
            code = errno
            guard code == EADDRINUSE else { continue }
            let gpsd =
                target.port == HostAndPort.localGPSD.port
                ? "run `sudo systemctl disable --now gpsd.socket gpsd`" : "stop what has it"
            throw Failure("cannot listen on \(target)", code: code, cure: "\(gpsd), or give --listen another port")
        }
        guard !sockets.isEmpty else {
            throw Failure(
                "cannot listen on \(target)", code: code,
                cure: "give --listen an address of this machine, and a port above 1023")
        }
        return sockets
    }
}
