import CommandOptions
import EventLoop
import Glibc
import LocationModel
import LocationSupport
import Positioning

/// The port that is registered for NMEA 0183.
private let usualPort: UInt16 = 10110

extension Kind {
    static let nmea = Kind(
        name: "nmea", summary: "Serve NMEA 0183, heading included, over TCP or UDP.",
        options: [
            TCPListeners.option(port: usualPort),
            OptionSpec(
                "send", value: "URL",
                help:
                    "send to udp://ADDRESS:PORT, which may be a broadcast; repeat it.\nThere is then no listening unless --listen is given"
            ),
        ], example: "--send udp://192.168.1.255:10110"
    ) { settings throws(Failure) in
        let (named, sockets) = (try TCPListeners.addresses(in: settings, port: usualPort), try settings.sockets())
        let targets = try settings.all("send") { text throws(Failure) in
            guard text.lowercased().hasPrefix("udp://") else { throw Failure("write udp://ADDRESS:PORT") }
            return try HostAndPort(text.dropFirst(6).prefix { $0 != "/" }, defaultPort: usualPort)
        }
        let addresses = named.isEmpty && targets.isEmpty ? [HostAndPort(host: "localhost", port: usualPort)] : named
        return { loop throws(Failure) in try NMEABridge(addresses, targets: targets, sockets: sockets, on: loop) }
    }
}

/// Looks like a receiver and a compass on the network.
private final class NMEABridge: Bridge {
    private struct Target {
        let name: HostAndPort
        let address: SocketAddress
        let socket: Descriptor
        let condition: Condition
    }

    private let loop: EventLoop
    private let sockets: [String]
    private let addresses: [HostAndPort]
    private var listeners: TCPListeners?
    private var clients: [Int32: BufferedSocket] = [:]
    private var targets: [Target] = []
    private lazy var feed = LiveFeed(sockets, on: loop) { [unowned self] in publish($0) }

    init(_ addresses: [HostAndPort], targets names: [HostAndPort], sockets: [String], on loop: EventLoop)
        throws(Failure)
    {
        (self.loop, self.sockets, self.addresses) = (loop, sockets, addresses)
        for name in names {
            guard let address = try SocketAddress.all(of: name).first, let socket = address.makeSocket(isDatagram: true)
            else {
                throw Failure("cannot send to \(name)", code: errno)
            }
            socket.set(SO_BROADCAST)
            targets.append(
                Target(
                    name: name, address: address, socket: socket,
                    condition: Condition(recovery: "sending to \(name) works again")))
        }
        listeners = try TCPListeners(
            addresses, on: loop, clients: { [unowned self] in clients.count }, accept: { [unowned self] in admit($0) })
        feed.onStatus = { [unowned self] in refuseLoop(with: $0) }
        followDemand()
    }

    private func admit(_ socket: Descriptor) {
        let number = socket.number
        clients[number] = try? BufferedSocket(socket, on: loop) { [unowned self] hasHungUp in
            // What a plotter sends, such as an autopilot's sentences, is dropped.
            if !hasHungUp { return socket.read { if case .end = $0 { clients[number]?.isReading = false } } }
            clients[number] = nil
            followDemand()
        }
        followDemand()
    }

    private func followDemand() { feed.isWanted = !clients.isEmpty || !targets.isEmpty }

    private func publish(_ updates: [LiveFeed.Update]) {
        let sentences = updates.flatMap(feed.sentences)
        guard !sentences.isEmpty else { return }
        for client in clients.values { client.offer(sentences) }
        for target in targets {
            var code: Int32?
            // Many listeners take one sentence from each datagram.
            for sentence in sentences.split(separator: 0x0A) {
                let datagram = Array(sentence) + [0x0A]
                if target.address.use({ sendto(target.socket.number, datagram, datagram.count, 0, $0, $1) }) < 0 {
                    code = errno
                }
            }
            target.condition.note(
                code.map { Failure("cannot send to \(target.name)", code: $0, cure: "check the network").description })
        }
    }

    /// The daemon would take its own last fix for a receiver's, and never notice that the real one has failed.
    private func refuseLoop(with status: Status) {
        for source in status.sources ?? [] {
            let isLoop =
                switch (try? SourceAddress(source.source))?.kind {
                case .udp(let bound): targets.contains { $0.name.port == bound.port && $0.address.reachesThisMachine }
                case .tcp(let server):
                    addresses.contains { $0.port == server.port }
                        && (try? SocketAddress.all(of: server))?.contains(where: \.reachesThisMachine) == true
                default: false
                }
            if isLoop {
                end(
                    Failure(
                        "the daemon's source \(source.source) would read this bridge, which is a loop; give the bridge another port"
                    ))
            }
        }
    }
}
