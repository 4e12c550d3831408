import CLinux
import CSystemd
import Glibc
import LocationSupport
import Scheduling

/// The socket on which clients connect.
package final class Listener {
    package let path: String?
    private let socket: Descriptor
    private var watcher: IOWatcher?
    private var rest: Timer?
    private var hasWarned = false

    /// The socket that systemd passed, else a new one at `path`. A stale socket is replaced, and nothing else is.
    package init(path: String) throws(Failure) {
        if sd_listen_fds(1) >= 1, let passed = Descriptor(SD_LISTEN_FDS_START) {
            guard sd_is_socket_unix(passed.number, Int32(SOCK_STREAM.rawValue), 1, nil, 0) > 0 else {
                throw Failure(
                    "systemd passed something other than a Unix stream socket; use ListenStream=PATH and Accept=no")
            }
            _ = fcntl(passed.number, F_SETFL, O_NONBLOCK)
            (socket, self.path) = (passed, nil)
            return
        }
        self.path = path
        try Files.makeFolder(Files.parent(of: path), mode: 0o755)
        // Two daemons that start at once must not both find the socket stale.
        let folder = Descriptor(
            open(Files.parent(of: path).isEmpty ? "." : Files.parent(of: path), O_RDONLY | O_DIRECTORY | O_CLOEXEC))
        for _ in 0..<100 where folder.map({ flock($0.number, LOCK_EX | LOCK_NB) != 0 }) == true { usleep(2000) }
        defer { withExtendedLifetime(folder) {} }
        var existing = stat()
        if lstat(path, &existing) == 0 {
            guard existing.st_mode & S_IFMT == S_IFSOCK else {
                throw Failure("\(path) exists and is not a socket; name another --socket")
            }
            let code = try Self.attach(path, with: connect).code
            guard code == ECONNREFUSED else {
                throw code == 0 || code == EAGAIN
                    ? Failure("another daemon is already running on \(path); stop it, or name another --socket")
                    : Failure("cannot use \(path)", code: code, cure: "name another --socket")
            }
            unlink(path)
        }
        // Anybody may connect, since permission goes by the peer's credentials.
        let (bound, code) = try Self.attach(path, with: bind)
        guard code == 0, chmod(path, 0o666) == 0, listen(bound.number, SOMAXCONN) == 0 else {
            throw Failure(
                "cannot listen on \(path)", code: code == 0 ? errno : code,
                cure: "name a --socket in a folder that you may write")
        }
        socket = bound
    }

    package func removeSocket() { if let path { unlink(path) } }

    package func start(on loop: EventLoop, accept: @escaping (Descriptor) -> Void) throws(Failure) {
        rest = Timer(on: loop) { [unowned self] in watcher?.isEnabled = true }
        watcher = try IOWatcher(socket, on: loop) { [unowned self] _ in
            for _ in 0..<16 {
                if let client = Descriptor(locationd_accept(socket.number)) {
                    hasWarned = false
                    accept(client)
                } else if errno == EAGAIN {
                    return
                } else if errno != ECONNABORTED, errno != EINTR {
                    let failure = Failure("cannot accept a client", code: errno, cure: "raise LimitNOFILE")
                    if !hasWarned { Log.warning(failure.description) }
                    hasWarned = true
                    // The client stays in the queue, so listening on would spin.
                    watcher?.isEnabled = false
                    rest?.start(after: 0.25)
                    return
                }
            }
        }
    }

    private static func attach(
        _ path: String, with call: (Int32, UnsafePointer<sockaddr>?, socklen_t) -> Int32
    ) throws(Failure) -> (socket: Descriptor, code: Int32) {
        var address = sockaddr_un()
        address.sun_family = sa_family_t(AF_UNIX)
        guard path.utf8.count < MemoryLayout.size(ofValue: address.sun_path) else {
            throw Failure("the socket's path \(path) is too long: the limit is 107 bytes; name a shorter --socket")
        }
        withUnsafeMutableBytes(of: &address.sun_path) { $0.copyBytes(from: path.utf8) }
        let type = SOCK_STREAM.rawValue | SOCK_NONBLOCK.rawValue | SOCK_CLOEXEC.rawValue
        guard let socket = Descriptor(Glibc.socket(AF_UNIX, Int32(type), 0)) else {
            throw Failure("cannot make a socket", code: errno)
        }
        let status = withUnsafeBytes(of: &address) {
            call(socket.number, $0.baseAddress?.assumingMemoryBound(to: sockaddr.self), socklen_t($0.count))
        }
        return (socket, status == 0 ? 0 : errno)
    }
}
