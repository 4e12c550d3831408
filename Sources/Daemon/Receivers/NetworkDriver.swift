import EventLoop
import Glibc
import LocationSupport
import Positioning
import Scheduling

/// NMEA from a TCP server, or from UDP datagrams.
final class NetworkDriver: Driver {
    /// A peer that vanishes sends no goodbye, so after this much silence we connect anew.
    private static let deadAfter = 10.0

    private unowned let owner: any DriverOwner
    private let loop: EventLoop
    private let target: HostAndPort
    private let mode: Dialer.Mode
    private let dialer: Dialer
    private var open: (watcher: IOWatcher, stream: NMEAStream)?
    private var problem: String?
    private lazy var timer = Timer(on: loop) { [unowned self] in open == nil ? start() : check() }

    init(_ target: HostAndPort, mode: Dialer.Mode, owner: any DriverOwner, on loop: EventLoop) {
        self.target = target
        self.mode = mode
        self.owner = owner
        self.loop = loop
        dialer = Dialer(target, mode: mode, on: loop)
    }

    var link: Link { Link(isOpen: open != nil, problem: problem, counts: open?.stream.counts) }

    private var silent: String {
        "\(target) is silent: no data comes; check that the sender is on and set to send NMEA here"
    }

    func start() {
        dialer.dial { [unowned self] result in
            do throws(Failure) {
                let watcher = try IOWatcher(result.get(), on: loop) { [unowned self] _ in read() }
                open = (watcher, NMEAStream(owner: owner, on: loop))
                if problem != silent { problem = nil }
            } catch {
                problem =
                    mode == .connectTCP
                    ? "\(error); check the address, and that the NMEA server is running"
                    : "\(error); name an address of this machine, such as 0.0.0.0, and a free port"
            }
            timer.start(after: retryInterval)
            owner.linkChanged()
        }
    }

    func stop() {
        dialer.cancel()
        timer.cancel()
        (open, problem) = (nil, nil)
    }

    private func read() {
        guard let (watcher, stream) = open else { return }
        watcher.descriptor.read(upTo: mode == .listenUDP ? 65_536 : 8192) { result in
            switch result {
            case .bytes(let bytes):
                stream.consume(bytes)
                if stream.health.bytesSinceSentence == 0 {
                    if problem == nil { timer.deadline = stream.health.fineUntil } else { check() }
                }
            case .end where mode == .connectTCP:
                lose("\(target) closed the connection; check that the NMEA server is running")
            case .failed(let code):
                lose(Failure("\(target)", code: code, cure: "check the network").description)
            case .nothingYet, .end:
                break
            }
        }
    }

    private func lose(_ reason: String) {
        open?.stream.finish()
        (open, problem) = (nil, reason)
        timer.start(after: retryInterval)
        owner.linkChanged()
    }

    private func check() {
        guard let health = open?.stream.health else { return }
        guard mode == .listenUDP || Uptime.now - health.lastByte < Self.deadAfter else { return lose(silent) }
        switch health.verdict(at: .now) {
        // Connecting anew to a silent peer is no news until it speaks.
        case .fine: if health.lastSentence != nil { problem = nil }
        case .silent: problem = silent
        case .notNMEA:
            problem = "\(target) sends bytes but no NMEA; if it is gpsd, or a receiver in a binary mode, use gpsd://"
        }
        timer.start(after: retryInterval)
        owner.linkChanged()
    }
}
