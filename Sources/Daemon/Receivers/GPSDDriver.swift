import EventLoop
import GPSD
import Glibc
import LocationSupport
import Positioning

/// Reports from gpsd. The driver opens the socket itself, because libgps would block on it.
final class GPSDDriver: Driver {
    private static let readBytes = 16_384

    private unowned let owner: any DriverOwner
    private let loop: EventLoop
    private let target: HostAndPort
    private let device: String?
    private let dialer: Dialer
    private var readsPackets = false
    private var taps: [String: GPSDTap] = [:]
    private lazy var connection = ReceiverConnection<GPSDDecoder>(
        owner: owner, on: loop, reopen: { [unowned self] in start() },
        check: { [unowned self] in check($0) })

    init(_ target: HostAndPort, device: String?, owner: any DriverOwner, on loop: EventLoop) {
        self.target = target
        self.device = device
        self.owner = owner
        self.loop = loop
        dialer = Dialer(target, mode: .connectTCP, on: loop)
    }

    var link: Link {
        var link = connection.link
        link.isOpen = connection.stream?.decoder.health.hasDevice == true && !isOwnBridge
        link.device = connection.stream?.decoder.followed
        return link
    }

    /// Whether gpsd is there, with a device or without.
    var isConnected: Bool { connection.stream != nil && !isOwnBridge }
    var isOwnBridge: Bool { connection.stream?.decoder.isOwnBridge == true }

    func start() {
        dialer.dial { [unowned self] result in
            do throws(Failure) {
                let socket = try result.get()
                let decoder = GPSDDecoder(device: device, ownBridgeMark: owner.context.ownBridgeMark, opened: .now)
                try connection.open(socket, decoder: decoder) { [unowned self] _ in read() }
                subscribe(packets: true)
                connection.wake(at: .now + StreamHealth.silenceTimeout)
            } catch {
                connection.lose(
                    "gpsd is not running or cannot be reached (\(error)); start it with `sudo systemctl start gpsd`")
            }
        }
    }

    func stop() {
        dialer.cancel()
        taps = [:]
        connection.close()
    }

    static func send(_ command: [UInt8], to socket: Descriptor?) {
        if let socket { _ = Glibc.send(socket.number, command, command.count, Int32(MSG_NOSIGNAL)) }
    }

    private func subscribe(packets: Bool) {
        readsPackets = packets
        Self.send(GPSDCommand.watch(packets: packets), to: connection.stream?.descriptor)
    }

    /// Asks for each device's packets on the connection that the decoder wants them on.
    private func arrangeConnections(of stream: ReceiverStream<GPSDDecoder>) {
        let wanted = stream.decoder.wantedTaps
        for (path, tap) in taps where tap.hasEnded || !wanted.contains(path) {
            taps[path] = nil
            stream.decoder.close(tap: path)
        }
        for path in wanted where taps[path] == nil {
            taps[path] = GPSDTap(target, device: path, on: loop) { [unowned self] in read(tap: path, from: $0) }
        }
        if readsPackets != stream.decoder.wantsPackets { subscribe(packets: !readsPackets) }
    }

    private func read(tap path: String, from socket: Descriptor) -> Bool {
        guard let stream = connection.stream else { return false }
        switch stream.read(socket, upTo: Self.readBytes, with: { $0.consume($1, tap: path, now: $2, to: &$3) }) {
        case .decoded(_, let outcome):
            if outcome.changedDevices { subscribe(packets: stream.decoder.wantsPackets) }
            if connection.problem != nil { reportHealth(of: stream) }
            return true
        case .nothingYet:
            return true
        case .end, .failed:
            stream.decoder.close(tap: path)
            return false
        }
    }

    private func lose(_ reason: String) {
        taps = [:]
        connection.lose(reason)
    }

    private func reportHealth(of stream: ReceiverStream<GPSDDecoder>) {
        connection.report(problem: explain(stream.decoder.health.verdict(at: .now)))
    }

    private func read() {
        guard let stream = connection.stream else { return }
        let wasOwnBridge = isOwnBridge
        switch stream.read(upTo: Self.readBytes) {
        case .decoded where isOwnBridge:
            if !wasOwnBridge { refuseLoop() }
        case .decoded(_, let outcome):
            if outcome.changedDevices { arrangeConnections(of: stream) }
            if outcome.changedDevices || connection.problem != nil { reportHealth(of: stream) }
        case .nothingYet:
            break
        case .end, .failed:
            lose(
                "gpsd at \(target) closed the connection; if it is not running, start it with `sudo systemctl start gpsd`"
            )
        }
    }

    /// The connection stays open and idle, so that its end tells when a real gpsd may have taken the port.
    private func refuseLoop() {
        taps = [:]
        Self.send(GPSDCommand.stopWatching, to: connection.stream?.descriptor)
        connection.report(
            problem:
                "\(target) is this daemon's own gpsd bridge, and reading it would be a loop; to read a real gpsd, give the bridge another port"
        )
    }

    private func check(_ stream: ReceiverStream<GPSDDecoder>) {
        guard !isOwnBridge else { return }
        let (now, health) = (Uptime.now, stream.decoder.health)
        guard !health.isDead(at: now) else {
            return lose("\(target) does not answer as gpsd does; check the address, or restart gpsd")
        }
        if health.needsProbe(at: now) { Self.send(GPSDCommand.listDevices, to: stream.descriptor) }
        arrangeConnections(of: stream)
        connection.wake(at: health.nextCheck(after: now))
        reportHealth(of: stream)
    }

    private func explain(_ verdict: GPSDHealth.Verdict) -> String? {
        switch verdict {
        case .fine: nil
        case .undecided: connection.problem
        case .notGPSD: "\(target) does not answer as gpsd does; check the address"
        case .noDevice:
            "gpsd at \(target) has no device\(device.map { " " + $0 } ?? ""); plug the receiver in, or name it in "
                + "DEVICES in /etc/default/gpsd"
        case .silent: "gpsd at \(target) is silent: no data comes from its device; check the receiver with `gpsmon`"
        }
    }
}
