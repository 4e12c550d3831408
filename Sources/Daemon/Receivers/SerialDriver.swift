import EventLoop
import LocationSupport
import Positioning
import UBX

/// NMEA or UBX from a serial port.
final class SerialDriver: CorrectableDriver {
    /// Short, because a receiver that is plugged in again needs most of 2 s more for its first epoch.
    private static let reopenIntervalInSeconds = 0.5
    /// While sentences come, the path is checked at most this often for leading to another device.
    private static let pathCheckIntervalInSeconds = 0.5
    /// Each sentence puts the next check off by this. It is longer than the period at 1 Hz.
    private static let checkDelayInSeconds = 1.1
    private static let readBytes = 1024

    private unowned let owner: any DriverOwner
    private let loop: EventLoop
    private let path: String
    private let statedBaud: Int?
    private let takesCorrections: Bool
    private var port: SerialPort?
    private var corrections: CorrectionWriter?
    private var search: BaudSearch?
    private var baud: Int?
    private var pathChecked = Uptime.now
    private lazy var opener = SerialPortOpener(path: path, wantsToWrite: takesCorrections, on: loop) { [unowned self] in
        start()
    }
    private lazy var connection = ReceiverConnection<MixedDecoder>(
        owner: owner, on: loop, reopen: { [unowned self] in start() }, check: { [unowned self] in check($0.health) })

    init(path: String, baud: Int?, takesCorrections: Bool = false, owner: any DriverOwner, on loop: EventLoop) {
        self.takesCorrections = takesCorrections
        self.path = path
        statedBaud = baud
        self.owner = owner
        self.loop = loop
    }

    var link: Link {
        var link = connection.link
        link.baud = search == nil ? baud : nil
        link.correctionAge = corrections?.age
        return link
    }

    func start() {
        do throws(Failure) {
            guard let port = try opener.open() else { return }
            try connection.open(port.descriptor, decoder: MixedDecoder(isLive: true)) { [unowned self] _ in read() }
            self.port = port
            if port.isWritable, port.isTerminal { corrections = CorrectionWriter(port.descriptor, on: loop) }
            if port.isTerminal {
                search = statedBaud == nil ? BaudSearch(first: owner.context.knownBauds[path], now: .now) : nil
                baud = statedBaud ?? search?.baud
                baud.map(port.setRate)
            }
            connection.wake(at: .now + retryInterval)
            connection.report(problem: nil)
        } catch {
            connection.lose(error.description, retryAfter: Self.reopenIntervalInSeconds)
        }
    }

    func stop() {
        opener.cancel()
        connection.close()
        (corrections, port, search, baud) = (nil, nil, nil, nil)
    }

    func write(corrections frames: [[UInt8]]) -> String? {
        // The sandbox starts to allow the write when the bridge starts, which may be after the port was opened.
        if let isTerminal = port?.isTerminal, isTerminal, corrections == nil, SerialPort.mayWrite(path) {
            stop()
            start()
        }
        guard let port else { return connection.problem ?? "\(path) is closed, since nobody wants a position" }
        guard port.isTerminal else {
            return "\(path) is no serial port, and so takes no corrections; use the receiver's USB or UART port"
        }
        guard let corrections else {
            return "\(path) may not be written; start locationd-bridge-ntrip.service, which lets the sandbox allow it, "
                + "and check that the port's group may write it"
        }
        // At a wrong rate the receiver would get noise.
        guard search == nil || !port.hasLineSpeed else {
            return "the rate of \(path) has not been found yet; wait, or state it with ?baud"
        }
        return corrections.write(frames)
            ? nil : "\(path) takes corrections more slowly than they come, so some are dropped; raise its baud rate"
    }

    private func read() {
        guard let stream = connection.stream else { return }
        switch stream.read(upTo: Self.readBytes) {
        case .decoded(let bytes, let outcome):
            if outcome.hadSentence { return heardSentence() }
            search?.heard(noise: bytes, now: .now)
            if let deadline = search?.deadline, deadline <= .now { check(stream.health) }
        case .nothingYet:
            break
        case .end, .failed:
            lose()
        }
    }

    private func heardSentence() {
        guard let port else { return }
        let now = Uptime.now
        // `check` does not run while sentences come, so the path is checked here too.
        if now - pathChecked > Self.pathCheckIntervalInSeconds {
            pathChecked = now
            guard !port.isReplaced else { return lose() }
        }
        connection.wake(at: now + Self.checkDelayInSeconds)
        guard search != nil || connection.problem != nil else { return }
        if search.take() != nil { owner.context.knownBauds[path] = baud }
        connection.report(problem: nil)
    }

    private func lose() {
        let isReplaced = port?.isReplaced == true && Files.exists(path)
        (corrections, port, search, baud) = (nil, nil, nil, nil)
        connection.lose(
            "\(path): no such device any more; plug the receiver back in",
            retryAfter: isReplaced ? 0 : Self.reopenIntervalInSeconds)
    }

    private func check(_ health: StreamHealth) {
        guard let port else { return }
        guard !port.isReplaced else { return lose() }
        let now = Uptime.now
        let verdict = health.verdict(at: now)
        if let deadline = search?.deadline, deadline <= now {
            search?.advance(now: now)
            baud = search?.baud
            baud.map(port.setRate)
        } else if search == nil, verdict == .notNMEA, statedBaud == nil, port.isTerminal {
            // Another receiver, with another rate, may have been connected to the port.
            search = BaudSearch(first: baud, now: now)
        }
        connection.wake(at: min(now + retryInterval, search?.deadline ?? now + retryInterval))
        connection.report(problem: explain(verdict))
    }

    private func explain(_ verdict: StreamHealth.Verdict) -> String? {
        let binary = "if the receiver is in another binary mode, use gpsd and the source gpsd://localhost"
        switch verdict {
        case .fine:
            return nil
        case .silent:
            return "\(path) is silent: no data comes; check the receiver's power and that its TX is wired to our RX"
        case .refused(let cause):
            return "\(path) \(cause.explanation)"
        case .notNMEA:
            if let statedBaud {
                return
                    "\(path) sends bytes but no NMEA or UBX at \(statedBaud) baud; leave ?baud out to have the rate found or, \(binary)"
            }
            return
                "\(path) sends bytes but no NMEA or UBX\(search?.hasTriedAll == false ? " yet, and its rate is being searched for" : " at any rate"); \(binary)"
        }
    }
}
