import CLinux
import EventLoop
import FoundationEssentials
import Glibc
import LocationSupport

/// A serial port, open for reading only and for us alone.
final class SerialPort {
    let descriptor: Descriptor
    private let path: String
    private var identity = stat()
    private var isExclusive = false
    /// False for a FIFO or the kernel's /dev/gnss0, which have no line speed.
    private(set) var isTerminal = false

    init(path: String) throws(Failure) {
        self.path = path
        guard stat(path, &identity) == 0 else { throw Self.refusal(path, code: errno) }
        guard identity.st_mode & S_IFMT == S_IFCHR || identity.st_mode & S_IFMT == S_IFIFO else {
            throw Failure("\(path) is not a serial port; to play a log, use replay:\(path)")
        }
        guard !Self.isOpenInGPSD(device: identity) else { throw Self.heldByGPSD(path) }
        guard !Self.hasLockFile(path) else { throw Self.refusal(path, code: EBUSY) }
        guard let opened = Descriptor(open(path, O_RDONLY | O_NOCTTY | O_NONBLOCK | O_CLOEXEC)) else {
            throw errno == EACCES ? Self.denial(path, device: identity) : Self.refusal(path, code: errno)
        }
        descriptor = opened
        // Root may open a port that is marked exclusive, so the mark is asked for.
        guard !locationd_is_exclusive(opened.number), flock(opened.number, LOCK_EX | LOCK_NB) == 0 else {
            throw Self.refusal(path, code: EBUSY)
        }
        isTerminal = isatty(opened.number) == 1
        guard isTerminal else { return }
        // On a pseudo-terminal the mark would outlive us if we were killed, and lock out our successor.
        isExclusive = !locationd_is_pseudo_terminal(identity.st_rdev) && locationd_set_exclusive(opened.number, true)
        locationd_make_raw(opened.number)
    }

    deinit { if isExclusive { locationd_set_exclusive(descriptor.number, false) } }

    func setRate(_ baud: Int) { locationd_set_baud(descriptor.number, Int32(clamping: baud)) }

    /// Whether the path now leads somewhere else, or nowhere.
    var isReplaced: Bool {
        var current = stat()
        return stat(path, &current) != 0 || current.st_ino != identity.st_ino || current.st_rdev != identity.st_rdev
    }

    private static func refusal(_ path: String, code: Int32) -> Failure {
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

    private static func denial(_ path: String, device: stat) -> Failure {
        let group = device.st_gid == 0 ? nil : getgrgid(device.st_gid).map { String(cString: $0.pointee.gr_name) }
        // A getty gives its port to this group, and joining it would not free the port.
        if group == "tty", !locationd_is_pseudo_terminal(device.st_rdev) {
            return Failure(
                "\(path): a login console has it; remove its console= from the kernel's command line and reboot. "
                    + "On a Raspberry Pi, `sudo raspi-config` does that under Interface Options, Serial Port")
        }
        let name = group ?? "dialout"
        let user = getpwuid(geteuid()).map { String(cString: $0.pointee.pw_name) } ?? "USER"
        return Failure(
            "\(path): permission denied; give the group \(name) access to it, run `sudo usermod -aG \(name) \(user)` "
                + "and start locationd from a new login")
    }

    private static func heldByGPSD(_ path: String) -> Failure {
        Failure("\(path): busy, held by gpsd; use the source gpsd://localhost, or stop gpsd")
    }

    /// Terminal programs such as minicom claim a port only with a file that holds their process id.
    private static func hasLockFile(_ path: String) -> Bool {
        let name = URL(filePath: path).resolvingSymlinksInPath().lastPathComponent
        guard let text = try? Files.text(at: "/run/lock/LCK..\(name)"),
            let holder = text.split(whereSeparator: \.isWhitespace).first.flatMap({ pid_t($0) }), holder > 0
        else { return false }
        return kill(holder, 0) == 0 || errno == EPERM
    }

    /// gpsd marks real ports as exclusive, but not Bluetooth ones or pseudo-terminals.
    private static func isOpenInGPSD(device: stat) -> Bool {
        Files.names(in: "/proc").contains { process in
            guard Int(process) != nil, (try? Files.text(at: "/proc/\(process)/comm")) == "gpsd\n" else { return false }
            return Files.names(in: "/proc/\(process)/fd").contains { number in
                var held = stat()
                return stat("/proc/\(process)/fd/\(number)", &held) == 0 && held.st_ino == device.st_ino
                    && held.st_dev == device.st_dev
            }
        }
    }
}
