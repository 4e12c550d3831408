import CLinux
import EventLoop
import Glibc
import LocationSupport

/// Opens one serial port, or says why it cannot be opened.
///
/// A refused port is tried again twice a second on the loop, so the slow parts of an explanation are remembered.
final class SerialPortOpener {
    /// The names of the device's group and of our user, where they have one.
    private struct Names: Sendable {
        let groupID: gid_t
        let group: String?
        let user: String?
    }

    private let path: String
    private let wantsToWrite: Bool
    private let loop: EventLoop
    private let retry: () -> Void
    /// The process id of the gpsd that had the port at the last attempt.
    private var gpsd: String?
    private var lastRefusal: SerialPort.Refusal?
    private var names: Names?
    /// Set while names are being looked up.
    private var worker: Worker?

    /// `retry` is called after `open` has returned nil, once it can give an answer.
    init(path: String, wantsToWrite: Bool, on loop: EventLoop, retry: @escaping () -> Void) {
        self.wantsToWrite = wantsToWrite
        self.path = path
        self.loop = loop
        self.retry = retry
    }

    /// Nil if permission is denied and the names for the message are still being looked up.
    func open() throws(Failure) -> SerialPort? {
        let earlierRefusal = lastRefusal.take()
        var device = stat()
        guard stat(path, &device) == 0 else { throw explain(errno) }
        guard device.st_mode & S_IFMT == S_IFCHR || device.st_mode & S_IFMT == S_IFIFO else {
            throw Failure("\(path) is not a serial port; to play a log, use replay:\(path)")
        }
        if let gpsd, Self.isGPSD(gpsd, holding: device) { throw heldByGPSD }
        guard !hasLoginConsole else { throw heldByLoginConsole }
        let attempt = Result { () throws(SerialPort.Refusal) in
            try SerialPort(path: path, identity: device, wantsToWrite: wantsToWrite)
        }
        if case .failure(let refusal) = attempt { lastRefusal = refusal }
        // gpsd does not mark Bluetooth ports or pseudo-terminals as exclusive, so it may have a port that did open.
        let needsScan = lastRefusal == nil || lastRefusal != earlierRefusal
        gpsd = needsScan ? Self.findGPSD(holding: device) : nil
        guard gpsd == nil else {
            lastRefusal = nil
            throw heldByGPSD
        }
        switch attempt {
        case .success(let port):
            port.configure()
            return port
        case .failure(let refusal):
            guard refusal.code == EACCES else { throw explain(refusal.code) }
            if let names, names.groupID == device.st_gid { throw explainDenial(of: device, with: names) }
            try lookUpNames(groupID: device.st_gid)
            return nil
        }
    }

    /// The port is no longer wanted. `retry` is not called, and the next refusal is looked into afresh.
    func cancel() { (worker, lastRefusal) = (nil, nil) }

    /// Runs on a thread, because a directory service such as LDAP can take seconds to answer.
    private func lookUpNames(groupID: gid_t) throws(Failure) {
        guard worker == nil else { return }
        worker = try Worker(on: loop)
        worker?.run {
            Names(
                groupID: groupID, group: groupID == 0 ? nil : Accounts.name(ofGroup: groupID),
                user: Accounts.name(ofUser: geteuid()))
        } then: { [weak self] found in
            guard let self else { return }
            (names, worker) = (found, nil)
            retry()
        }
    }

    /// Reads a file for every process on the machine.
    private static func findGPSD(holding device: stat) -> String? {
        Files.names(in: "/proc").first { Int($0) != nil && isGPSD($0, holding: device) }
    }

    private static func isGPSD(_ process: String, holding device: stat) -> Bool {
        guard (try? Files.text(at: "/proc/\(process)/comm")) == "gpsd\n" else { return false }
        return Files.names(in: "/proc/\(process)/fd").contains { number in
            var held = stat()
            return stat("/proc/\(process)/fd/\(number)", &held) == 0 && held.st_ino == device.st_ino
                && held.st_dev == device.st_dev
        }
    }

    /// A getty takes no lock, so its port would open and each of us would get a part of the bytes. The sandbox hides
    /// its process, but not the link that systemd keeps for each running unit.
    private var hasLoginConsole: Bool {
        var link = stat()
        return lstat("/run/systemd/units/invocation:serial-getty@\(SerialPort.kernelName(of: path)).service", &link)
            == 0
    }

    private var heldByLoginConsole: Failure {
        Failure(
            "\(path): a login console has it; remove its console= from the kernel's command line and reboot. "
                + "On a Raspberry Pi, `sudo raspi-config` does that under Interface Options, Serial Port")
    }

    private var heldByGPSD: Failure {
        Failure("\(path): busy, held by gpsd; use the source gpsd://localhost, or stop gpsd")
    }

    private func explain(_ code: Int32) -> Failure {
        switch code {
        case ENOENT, ENODEV, ENXIO, ENOTDIR:
            return Failure("\(path): no such device; plug the receiver in, or look for its name in /dev/serial/by-id")
        case EPERM:
            return Failure(
                "\(path): not permitted by the sandbox; restart locationd if the port's driver was loaded after it, "
                    + "or add a DeviceAllow= line with `sudo systemctl edit locationd`")
        case EACCES:
            return Failure("\(path): permission denied; let locationd's user enter the folders that lead to it")
        case EBUSY:
            return Failure(
                "\(path): busy, held by another program; `sudo fuser -v \(path)` names it. Stop it or, if it is gpsd, "
                    + "use the source gpsd://localhost")
        default:
            return Failure(path, code: code, cure: "check the cable and `dmesg`")
        }
    }

    private func explainDenial(of device: stat, with names: Names) -> Failure {
        // A login leaves its port to this group, and joining it would not free the port.
        if names.group == "tty", !locationd_is_pseudo_terminal(device.st_rdev) { return heldByLoginConsole }
        let (group, user) = (names.group ?? "dialout", names.user ?? "USER")
        return Failure(
            "\(path): permission denied; give the group \(group) access to it, run `sudo usermod -aG \(group) \(user)` "
                + "and start locationd from a new login")
    }
}
