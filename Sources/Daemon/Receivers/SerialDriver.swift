import EventLoop
import Glibc
import LocationSupport
import Positioning
import Scheduling

/// NMEA from a serial port.
final class SerialDriver: Driver {
    /// A receiver that is plugged in again needs most of two seconds for its first epoch, so little is spent here.
    private static let reopenInterval = 0.5

    private unowned let owner: any DriverOwner
    private let loop: EventLoop
    private let path: String
    private let statedBaud: Int?
    private var open: (port: SerialPort, watcher: IOWatcher, stream: NMEAStream)?
    private var search: BaudSearch?
    private var baud: Int?
    private var problem: String?
    private var pathChecked = Uptime.now
    private lazy var timer = Timer(on: loop) { [unowned self] in open == nil ? start() : check() }

    init(path: String, baud: Int?, owner: any DriverOwner, on loop: EventLoop) {
        self.path = path
        statedBaud = baud
        self.owner = owner
        self.loop = loop
    }

    var link: Link {
        Link(isOpen: open != nil, problem: problem, baud: search == nil ? baud : nil, counts: open?.stream.counts)
    }

    func start() {
        do throws(Failure) {
            let port = try SerialPort(path: path)
            let watcher = try IOWatcher(port.descriptor, on: loop) { [unowned self] _ in read() }
            open = (port, watcher, NMEAStream(owner: owner, on: loop))
            problem = nil
            if port.isTerminal {
                search = statedBaud == nil ? BaudSearch(first: owner.context.knownBauds[path], now: .now) : nil
                baud = statedBaud ?? search?.baud
                baud.map(port.setRate)
            }
        } catch {
            problem = error.description
        }
        timer.start(after: open == nil ? Self.reopenInterval : retryInterval)
        owner.linkChanged()
    }

    func stop() {
        timer.cancel()
        (open, search, baud, problem) = (nil, nil, nil, nil)
    }

    private func read() {
        guard let (port, _, stream) = open else { return }
        port.descriptor.read(upTo: 1024) { result in
            switch result {
            case .bytes(let bytes):
                if stream.consume(bytes) { return heardSentence() }
                search?.heard(noise: bytes.count, now: .now)
                if let deadline = search?.deadline, deadline <= .now { check() }
            case .nothingYet:
                break
            case .end, .failed:
                lose()
            }
        }
    }

    private func heardSentence() {
        let now = Uptime.now
        // While sentences come the timer never goes off, yet the path may lead to another receiver by now.
        if now - pathChecked > 0.5 {
            pathChecked = now
            guard open?.port.isReplaced == false else { return lose() }
        }
        timer.deadline = now + 1.1
        guard search != nil || problem != nil else { return }
        if search.take() != nil { owner.context.knownBauds[path] = baud }
        problem = nil
        owner.linkChanged()
    }

    private func lose() {
        let isReplaced = open?.port.isReplaced == true && access(path, F_OK) == 0
        open?.stream.finish()
        stop()
        problem = "\(path): no such device any more; plug the receiver back in"
        timer.start(after: isReplaced ? 0 : Self.reopenInterval)
        owner.linkChanged()
    }

    private func check() {
        guard let (port, _, stream) = open else { return }
        guard !port.isReplaced else { return lose() }
        let now = Uptime.now
        let verdict = stream.health.verdict(at: now)
        if let deadline = search?.deadline, deadline <= now {
            search?.advance(now: now)
            baud = search?.baud
            baud.map(port.setRate)
        } else if search == nil, verdict == .notNMEA, statedBaud == nil, port.isTerminal {
            // Another receiver may have been put on the same wires.
            search = BaudSearch(first: baud, now: now)
        }
        problem = explain(verdict)
        timer.deadline = min(now + retryInterval, search?.deadline ?? now + retryInterval)
        owner.linkChanged()
    }

    private func explain(_ verdict: StreamHealth.Verdict) -> String? {
        let binary = "if the receiver is in a binary mode, use gpsd and the source gpsd://localhost"
        switch verdict {
        case .fine:
            return nil
        case .silent:
            return "\(path) is silent: no data comes; check the receiver's power and that its TX is wired to our RX"
        case .notNMEA:
            if let statedBaud {
                return
                    "\(path) sends bytes but no NMEA at \(statedBaud) baud; leave ?baud out to have the rate found or, \(binary)"
            }
            return
                "\(path) sends bytes but no NMEA\(search?.hasTriedAll == false ? " yet, and its rate is being searched for" : " at any rate"); \(binary)"
        }
    }
}
