import Bridging
import CommandOptions
import EventLoop
import Glibc
import LocationModel
import LocationSupport

extension Kind {
    static let chrony = Kind(
        name: "chrony", summary: "Give chrony the receiver's time, through its SOCK driver.",
        options: [
            OptionSpec("sock", value: "PATH", help: "as in chrony's `refclock SOCK PATH` (\(ChronyBridge.usualPath))")
        ],
        example: "--sock \(ChronyBridge.usualPath)"
    ) { settings throws(Failure) in
        let (path, sockets) = (try settings.text("sock") ?? ChronyBridge.usualPath, try settings.sockets())
        return { ChronyBridge(path: path, sockets: sockets, on: $0) }
    }
}

/// Sends chrony one sample a second: the fix's time against the system's at its arrival.
private final class ChronyBridge: Bridge {
    /// Debian's AppArmor profile lets chronyd create only /run/chrony.*.sock.
    static let usualPath = "/run/chrony.locationd.sock"

    private let path: String
    private var link: DaemonLink?
    private let condition = Condition(recovery: "chrony gets the time")

    init(path: String, sockets: [String], on loop: EventLoop) {
        self.path = path
        link = DaemonLink(sockets, on: loop) { [unowned self] event in
            switch event {
            case .ready(let status) where status.allowsDetails: link?.subscribe(.location) { $0.minimumInterval = 1 }
            case .ready: condition.note("chrony gets no time: that takes permission for the exact location")
            case .message(.location(let fix)) where fix.cached != true: send(fix)
            case .message(.problem(let error, .location?)): condition.note("chrony gets no time: \(error)")
            default: break
            }
        }
        link?.isWanted = true
    }

    private func send(_ fix: Location) {
        var now = timespec()
        clock_gettime(CLOCK_REALTIME, &now)
        if let objection = ChronySample.objection(to: fix) {
            return condition.note("chrony gets no time: \(objection)")
        }
        let sample = ChronySample.bytes(
            of: fix, arrivedAtMicroseconds: Int64(now.tv_sec) * 1_000_000 + Int64(now.tv_nsec) / 1000)
        do throws(Failure) {
            // chronyd makes its socket anew at each start.
            let (socket, code) = try UnixSocket.attach(path, isDatagram: true, with: connect)
            guard code != 0 || Glibc.send(socket.number, sample, sample.count, 0) < 0 else {
                return condition.note(nil)
            }
            let cure =
                code == EACCES
                ? "let this bridge's user write it"
                : "put `refclock SOCK \(path)` in chrony's configuration, and restart chrony"
            throw Failure("cannot send to \(path)", code: code == 0 ? errno : code, cure: cure)
        } catch {
            condition.note(error.description)
        }
    }
}
