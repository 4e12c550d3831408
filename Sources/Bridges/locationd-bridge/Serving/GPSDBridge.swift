import Bridging
import EventLoop
import LocationModel
import LocationSupport
import Positioning

extension Kind {
    static let gpsd = Kind(
        name: "gpsd", summary: "Serve gpsd's protocol, JSON and NMEA.",
        options: [TCPListeners.option(port: HostAndPort.localGPSD.port)], example: "--listen 127.0.0.1:2948"
    ) { settings throws(Failure) in
        let port = HostAndPort.localGPSD.port
        let (named, sockets) = (try TCPListeners.addresses(in: settings, port: port), try settings.sockets())
        let addresses = named.isEmpty ? [HostAndPort(host: "localhost", port: port)] : named
        return { loop throws(Failure) in try GPSDBridge(addresses, sockets: sockets, on: loop) }
    }
}

/// Stands in for gpsd.
private final class GPSDBridge: Bridge {
    private final class Client {
        var socket: BufferedSocket?
        var requests = GPSDRequestReader()
        var hasPolled = false
        var awaitsPoll = false

        var wantsFixes: Bool { requests.policy.isEnabled || hasPolled }
    }

    /// A client that asks and does not read is closed beyond this.
    private static let mostUnsentBytes = 512 << 10
    private static let readBytes = 1024

    private let loop: EventLoop
    private let sockets: [String]
    private let started = Now.current.wall
    private var listeners: TCPListeners?
    private var clients: [Client] = []
    /// Whether the feed has said anything since it was last started. Until then a POLL waits.
    private var hasHeard = false
    private lazy var feed = LiveFeed(sockets, on: loop) { [unowned self] in publish($0) }

    init(_ addresses: [HostAndPort], sockets: [String], on loop: EventLoop) throws(Failure) {
        (self.loop, self.sockets) = (loop, sockets)
        listeners = try TCPListeners(
            addresses, on: loop, clients: { [unowned self] in clients.count }, accept: { [unowned self] in admit($0) })
        followDemand()
    }

    private func admit(_ socket: Descriptor) {
        let client = Client()
        client.socket = try? BufferedSocket(socket, on: loop) { [unowned self, weak client] hasHungUp in
            guard let client else { return }
            if hasHungUp { close(client) } else { read(client) }
        }
        guard let connected = client.socket else { return }
        clients.append(client)
        connected.send(version)
    }

    private var version: [UInt8] { GPSDWriter.version(mark: bridgeMark(ofSocket: feed.link.path)) }

    private func read(_ client: Client) {
        var (bytes, hasFailed) = ([UInt8](), false)
        client.socket?.descriptor.read(upTo: Self.readBytes) { result in
            switch result {
            case .bytes(let more): bytes = Array(more)
            case .nothingYet: break
            case .end:
                bytes = [0x0A]
                client.socket?.isReading = false
            case .failed: hasFailed = true
            }
        }
        for byte in bytes {
            guard let request = client.requests.consume(byte) else { continue }
            answer(request, of: client)
            hasFailed = hasFailed || request == .tooLong
        }
        if hasFailed || client.socket?.unsent.count ?? 0 > Self.mostUnsentBytes { return close(client) }
        closeIfDone(client)
        followDemand()
    }

    private func answer(_ request: GPSDRequestReader.Request, of client: Client) {
        let policy = client.requests.policy
        switch request {
        case .version: client.socket?.send(version)
        case .devices: client.socket?.send(GPSDWriter.devices(activated: started))
        case .device: client.socket?.send(GPSDWriter.device(activated: started))
        case .watch:
            client.socket?.send(
                (policy.isEnabled ? GPSDWriter.devices(activated: started) : []) + GPSDWriter.watch(policy))
        case .invalid(let message): client.socket?.send(GPSDWriter.error(message))
        case .tooLong:
            client.socket?.send(
                GPSDWriter.error("A request may have at most \(GPSDRequestReader.longestRequestInBytes) bytes"))
        case .poll:
            (client.hasPolled, client.awaitsPoll) = (true, !hasHeard)
            if hasHeard { client.socket?.send(poll) }
        }
    }

    private var poll: [UInt8] { GPSDWriter.poll(feed.fix, feed.sky, at: Now.current.wall) }

    /// `echo '?WATCH=…' | nc` ends its output and reads on.
    private func closeIfDone(_ client: Client) {
        let policy = client.requests.policy
        if client.socket?.isReading == false, !policy.wantsJSON, !policy.wantsSentences, !client.awaitsPoll {
            close(client)
        }
    }

    private func close(_ client: Client) {
        client.socket = nil
        clients.removeAll { $0 === client }
        followDemand()
    }

    private func followDemand() {
        feed.isWanted = clients.contains(where: \.wantsFixes)
        if !feed.isWanted { hasHeard = false }
    }

    private func publish(_ updates: [LiveFeed.Update]) {
        let json = clients.contains(where: \.requests.policy.wantsJSON) ? updates.flatMap(report) : []
        let sentences = clients.contains(where: \.requests.policy.wantsSentences) ? updates.flatMap(feed.sentences) : []
        for client in clients {
            let policy = client.requests.policy
            guard policy.wantsJSON || policy.wantsSentences else { continue }
            client.socket?.offer(!policy.wantsSentences ? json : policy.wantsJSON ? sentences + json : sentences)
        }
        guard !hasHeard, updates.contains(where: { if case .fix = $0 { true } else { false } }) else { return }
        hasHeard = true
        for client in clients where client.awaitsPoll {
            client.socket?.send(poll)
            client.awaitsPoll = false
            closeIfDone(client)
        }
    }

    private func report(_ update: LiveFeed.Update) -> [UInt8] {
        switch update {
        case .fix(let fix): GPSDWriter.position(fix)
        case .sky(let satellites): GPSDWriter.sky(satellites, of: feed.fix)
        case .heading(let heading): GPSDWriter.attitude(heading)
        }
    }
}
