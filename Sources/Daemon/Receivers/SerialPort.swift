import CLinux
import EventLoop
import FoundationEssentials
import Glibc

/// A serial port, open for us alone, and for reading only unless it takes corrections.
final class SerialPort {
    struct Refusal: Error, Equatable { let code: Int32 }

    let descriptor: Descriptor
    private let path: String
    private let identity: stat
    private var isExclusive = false
    /// False for a FIFO or the kernel's /dev/gnss0, which have no line speed.
    let isTerminal: Bool
    let isWritable: Bool

    /// Opens and locks the port, and changes none of its settings. `identity` is the `stat` of the path.
    init(path: String, identity: stat, wantsToWrite: Bool) throws(Refusal) {
        guard !Self.hasLockFile(path) else { throw Refusal(code: EBUSY) }
        // A FIFO would give back what we write. A port that may not be written must still give its fixes.
        isWritable = wantsToWrite && identity.st_mode & S_IFMT == S_IFCHR && Self.mayWrite(path)
        guard let opened = Descriptor(open(path, (isWritable ? O_RDWR : O_RDONLY) | O_NOCTTY | O_NONBLOCK | O_CLOEXEC))
        else {
            throw Refusal(code: errno)
        }
        // Root can open a port that is marked exclusive, so a successful open does not show that the port is free.
        guard !locationd_is_exclusive(opened.number), flock(opened.number, LOCK_EX | LOCK_NB) == 0 else {
            throw Refusal(code: EBUSY)
        }
        self.path = path
        self.identity = identity
        descriptor = opened
        isTerminal = isatty(opened.number) == 1
    }

    /// Marks a terminal as exclusive, and puts it into raw mode.
    func configure() {
        guard isTerminal else { return }
        // On a pseudo-terminal the mark would outlive us if we were killed, and lock out the next daemon.
        isExclusive =
            !locationd_is_pseudo_terminal(identity.st_rdev) && locationd_set_exclusive(descriptor.number, true)
        locationd_make_raw(descriptor.number)
    }

    deinit { if isExclusive { locationd_set_exclusive(descriptor.number, false) } }

    var hasLineSpeed: Bool { isTerminal && !locationd_is_pseudo_terminal(identity.st_rdev) }

    /// The answer takes the sandbox's device policy into account.
    static func mayWrite(_ path: String) -> Bool { access(path, W_OK) == 0 }

    func setRate(_ baud: Int) { locationd_set_baud(descriptor.number, Int32(clamping: baud)) }

    /// Whether the path now leads somewhere else, or nowhere.
    var isReplaced: Bool {
        var current = stat()
        return stat(path, &current) != 0 || current.st_ino != identity.st_ino || current.st_rdev != identity.st_rdev
    }

    /// Such as `ttyAMA0` for /dev/serial0.
    static func kernelName(of path: String) -> String {
        URL(filePath: path).resolvingSymlinksInPath().lastPathComponent
    }

    /// Terminal programs such as minicom claim a port only with a file that holds their process id.
    private static func hasLockFile(_ path: String) -> Bool {
        guard let text = try? Files.text(at: "/run/lock/LCK..\(kernelName(of: path))"),
            let holder = text.split(whereSeparator: \.isWhitespace).first.flatMap({ pid_t($0) }), holder > 0
        else { return false }
        return kill(holder, 0) == 0 || errno == EPERM
    }
}
