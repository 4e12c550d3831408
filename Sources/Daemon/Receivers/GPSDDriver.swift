import EventLoop
import GPSD
import Glibc
import LocationSupport
import NMEA
import Positioning
import Scheduling

/// Reports from gpsd. The socket is ours, since libgps would block on it.
final class GPSDDriver: Driver {
    private static let longestLine = 65_536
    private static let quietAfter = StreamHealth.silenceTimeout
    /// gpsd has no heartbeat, so a quiet one is asked for its devices, and given up after this.
    private static let deadAfter = 15.0

    private unowned let owner: any DriverOwner
    private let loop: EventLoop
    private let target: HostAndPort
    private let device: String?
    private let dialer: Dialer
    private let parser = GPSDParser()
    private var watcher: IOWatcher?
    private var lines = LineBuffer()
    private var session = GPSDSession(device: nil)
    private var counts = StreamCounts()
    private var lastLine = Uptime.now
    private var lastReport = Uptime.now
    private var problem: String?
    private var readsRaw = false
    private lazy var timer = Timer(on: loop) { [unowned self] in watcher == nil ? start() : check() }
    private lazy var silence = Timer(on: loop) { [unowned self] in pause() }

    init(_ target: HostAndPort, device: String?, owner: any DriverOwner, on loop: EventLoop) {
        self.target = target
        self.device = device
        self.owner = owner
        self.loop = loop
        dialer = Dialer(target, mode: .connectTCP, on: loop)
    }

    var link: Link {
        Link(
            isOpen: watcher != nil && session.hasDevice, problem: problem, device: session.followed,
            counts: watcher == nil ? nil : counts)
    }

    func start() {
        dialer.dial { [unowned self] result in
            do throws(Failure) {
                watcher = try IOWatcher(result.get(), on: loop) { [unowned self] _ in read() }
                (lines, session, counts) = (LineBuffer(), GPSDSession(device: device), StreamCounts())
                (lastLine, lastReport) = (.now, .now)
                subscribe(raw: true)
                timer.start(after: Self.quietAfter)
            } catch {
                lose("gpsd is not running or cannot be reached (\(error)); start it with `sudo systemctl start gpsd`")
            }
        }
    }

    func stop() {
        dialer.cancel()
        timer.cancel()
        silence.cancel()
        (watcher, problem, session) = (nil, nil, GPSDSession(device: device))
    }

    private func subscribe(raw: Bool) {
        readsRaw = raw
        send(#"?WATCH={"enable":true,"json":true,"raw":\#(raw ? 1 : 0)};"#)
    }

    private func send(_ command: String) {
        guard let socket = watcher?.descriptor.number else { return }
        _ = Glibc.send(socket, command + "\n", command.utf8.count + 1, Int32(MSG_NOSIGNAL))
    }

    private func read() {
        watcher?.descriptor.read { result in
            switch result {
            case .bytes(let bytes): consume(bytes)
            case .nothingYet: break
            case .end, .failed:
                lose(
                    "gpsd at \(target) closed the connection; if it is not running, start it with `sudo systemctl start gpsd`"
                )
            }
        }
    }

    private func consume(_ bytes: UnsafeBufferPointer<UInt8>) {
        let now = Now.current
        let hadDevice = session.devices.map { !$0.isEmpty }
        lines.append(bytes)
        while let line = lines.next() {
            if session.hasDevice, line.first != UInt8(ascii: "{") {
                session.voided.note(line)
                continue
            }
            guard let (message, path) = parser.parse(line) else {
                counts.corruptSentences &+= 1
                continue
            }
            counts.sentences &+= 1
            lastLine = now.uptime
            switch message {
            case .fix, .sky, .estimate, .heading: lastReport = now.uptime
            case .device, .devices, .other: break
            }
            update(now) { $0.add(message, from: path, now: now, to: &$1) }
        }
        if readsRaw, session.relaysGPSD { subscribe(raw: false) }
        if lines.count > Self.longestLine {
            counts.discardedBytes &+= lines.count
            lines = LineBuffer()
        }
        silence.deadline = session.awaitsSilence ? now.uptime + NMEADecoder.silence : nil
        if hadDevice != session.devices.map({ !$0.isEmpty }) {
            lastReport = now.uptime
            diagnose()
        } else if problem != nil {
            diagnose()
        }
    }

    private func pause() { update(.current) { $0.pause(now: .now, to: &$1) } }

    private func update(_ now: Now, _ change: (inout GPSDSession, inout [ReceiverReport]) -> Void) {
        let followed = session.followed
        var reports: [ReceiverReport] = []
        change(&session, &reports)
        if session.followed != followed { owner.breakPath() }
        for report in reports { owner.deliver(report, now: now) }
    }

    private func lose(_ reason: String) {
        pause()
        stop()
        problem = reason
        timer.start(after: retryInterval)
        owner.linkChanged()
    }

    private func check() {
        let quiet = Uptime.now - lastLine
        guard quiet < Self.deadAfter else {
            return lose("\(target) does not answer as gpsd does; check the address, or restart gpsd")
        }
        if quiet >= Self.quietAfter - 1 { send("?DEVICES;") }
        let verdictDue = lastReport + Self.quietAfter
        timer.deadline = verdictDue > .now ? verdictDue : .now + Self.quietAfter
        diagnose()
    }

    private func diagnose() {
        if session.devices == nil {
            problem =
                Uptime.now - lastReport < Self.quietAfter
                ? problem : "\(target) does not answer as gpsd does; check the address"
        } else if !session.hasDevice {
            problem =
                "gpsd at \(target) has no device\(device.map { " " + $0 } ?? ""); plug the receiver in, or name it in "
                + "DEVICES in /etc/default/gpsd"
        } else if Uptime.now - lastReport >= Self.quietAfter {
            problem = "gpsd at \(target) is silent: no data comes from its device; check the receiver with `gpsmon`"
        } else {
            problem = nil
        }
        owner.linkChanged()
    }
}
