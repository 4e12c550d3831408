import EventLoop
import LocationSupport
import Positioning
import UBX

/// NMEA or UBX from a TCP server, or from UDP datagrams.
final class NetworkDriver: Driver {
    /// A TCP peer can vanish without closing the connection, so after this much silence we connect anew.
    private static let deadAfterInSeconds = 10.0
    private static let tcpReadBytes = 8192
    /// The rest of a datagram is lost if it does not fit into one read.
    private static let udpReadBytes = 65_536

    private unowned let owner: any DriverOwner
    private let loop: EventLoop
    private let target: HostAndPort
    private let mode: Dialer.Mode
    private let dialer: Dialer
    private lazy var connection = ReceiverConnection<MixedDecoder>(
        owner: owner, on: loop, reopen: { [unowned self] in start() }, check: { [unowned self] in readAndCheck($0) })

    init(_ target: HostAndPort, mode: Dialer.Mode, owner: any DriverOwner, on loop: EventLoop) {
        self.target = target
        self.mode = mode
        self.owner = owner
        self.loop = loop
        dialer = Dialer(target, mode: mode, on: loop)
    }

    var link: Link { connection.link }

    private var silent: String {
        "\(target) is silent: no data comes; check that the sender is on and set to send NMEA here"
    }

    func start() {
        dialer.dial { [unowned self] result in
            do throws(Failure) {
                try connection.open(result.get(), decoder: MixedDecoder(isLive: true)) { [unowned self] _ in read() }
                connection.wake(at: .now + retryInterval)
                // A peer that was dropped for its silence counts as silent until it sends a sentence.
                connection.report(problem: connection.problem == silent ? silent : nil)
            } catch {
                connection.lose(
                    mode == .connectTCP
                        ? "\(error); check the address, and that the NMEA server is running"
                        : "\(error); name an address of this machine, such as 0.0.0.0, or a multicast group, and a free port"
                )
            }
        }
    }

    func stop() {
        dialer.cancel()
        connection.close()
    }

    private func read() {
        guard let stream = connection.stream else { return }
        switch stream.read(upTo: mode == .listenUDP ? Self.udpReadBytes : Self.tcpReadBytes) {
        case .decoded(_, let outcome):
            guard outcome.hadSentence else { return }
            if connection.problem == nil { connection.wake(at: stream.health.fineUntil) } else { check(stream.health) }
        case .end where mode == .connectTCP:
            connection.lose("\(target) closed the connection; check that the NMEA server is running")
        case .failed(let code):
            connection.lose(Failure("\(target)", code: code, cure: "check the network").description)
        case .nothingYet, .end:
            break
        }
    }

    /// If the daemon was held up, a peer that seems dead may have a backlog waiting.
    private func readAndCheck(_ stream: ReceiverStream<MixedDecoder>) {
        if Uptime.now - stream.health.lastByte >= Self.deadAfterInSeconds { read() }
        if stream.health.verdict(at: .now) == .silent { dialer.joinGroup(with: stream.descriptor) }
        if connection.stream != nil { check(stream.health) }
    }

    private func check(_ health: StreamHealth) {
        let now = Uptime.now
        guard mode == .listenUDP || now - health.lastByte < Self.deadAfterInSeconds else {
            return connection.lose(silent)
        }
        connection.wake(at: now + retryInterval)
        connection.report(problem: explain(health, at: now))
    }

    private func explain(_ health: StreamHealth, at now: Uptime) -> String? {
        switch health.verdict(at: now) {
        case .fine: health.lastSentence == nil ? connection.problem : nil
        case .silent: silent
        case .refused(let cause): "\(target) \(cause.explanation)"
        case .notNMEA:
            "\(target) sends bytes but no NMEA or UBX; if it is gpsd, or a receiver in another binary mode, use gpsd://"
        }
    }
}
