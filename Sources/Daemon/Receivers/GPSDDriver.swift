import EventLoop
import GPSD
import Glibc
import LocationSupport
import Positioning
import Scheduling

/// Reports from gpsd. The driver opens the socket itself, because libgps would block on it.
final class GPSDDriver: Driver {
    private static let readBytes = 16_384

    private unowned let owner: any DriverOwner
    private let loop: EventLoop
    private let target: HostAndPort
    private let device: String?
    private let dialer: Dialer
    private var readsRaw = false
    private lazy var connection = ReceiverConnection<GPSDDecoder>(
        owner: owner, on: loop, reopen: { [unowned self] in start() },
        check: { [unowned self] in check($0.decoder.health) })

    init(_ target: HostAndPort, device: String?, owner: any DriverOwner, on loop: EventLoop) {
        self.target = target
        self.device = device
        self.owner = owner
        self.loop = loop
        dialer = Dialer(target, mode: .connectTCP, on: loop)
    }

    var link: Link {
        var link = connection.link
        link.isOpen = connection.stream?.decoder.health.hasDevice == true
        link.device = connection.stream?.decoder.followed
        return link
    }

    func start() {
        dialer.dial { [unowned self] result in
            do throws(Failure) {
                let socket = try result.get()
                try connection.open(socket, decoder: GPSDDecoder(device: device, opened: .now)) { [unowned self] _ in
                    read()
                }
                subscribe(raw: true)
                connection.wake(at: .now + StreamHealth.silenceTimeout)
            } catch {
                connection.lose(
                    "gpsd is not running or cannot be reached (\(error)); start it with `sudo systemctl start gpsd`")
            }
        }
    }

    func stop() {
        dialer.cancel()
        connection.close()
    }

    private func subscribe(raw: Bool) {
        readsRaw = raw
        send(#"?WATCH={"enable":true,"json":true,"raw":\#(raw ? 1 : 0)};"#)
    }

    private func send(_ command: String) {
        guard let socket = connection.stream?.descriptor.number else { return }
        _ = Glibc.send(socket, command + "\n", command.utf8.count + 1, Int32(MSG_NOSIGNAL))
    }

    private func read() {
        guard let stream = connection.stream else { return }
        switch stream.read(upTo: Self.readBytes) {
        case .decoded(_, let outcome):
            guard outcome.changedDevices || connection.problem != nil else { return }
            if readsRaw, stream.decoder.relaysGPSD { subscribe(raw: false) }
            connection.report(problem: explain(stream.decoder.health.verdict(at: .now)))
        case .nothingYet:
            break
        case .end, .failed:
            connection.lose(
                "gpsd at \(target) closed the connection; if it is not running, start it with `sudo systemctl start gpsd`"
            )
        }
    }

    private func check(_ health: GPSDHealth) {
        let now = Uptime.now
        guard !health.isDead(at: now) else {
            return connection.lose("\(target) does not answer as gpsd does; check the address, or restart gpsd")
        }
        if health.needsProbe(at: now) { send("?DEVICES;") }
        connection.wake(at: health.nextCheck(after: now))
        connection.report(problem: explain(health.verdict(at: now)))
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
