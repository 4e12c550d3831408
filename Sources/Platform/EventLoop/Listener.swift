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
            let code = try UnixSocket.attach(path, with: connect).code
            guard code == ECONNREFUSED else {
                throw code == 0 || code == EAGAIN
                    ? Failure("another daemon is already running on \(path); stop it, or name another --socket")
                    : Failure("cannot use \(path)", code: code, cure: "name another --socket")
            }
            unlink(path)
        }
        // Anybody may connect, since permission goes by the peer's credentials.
        let (bound, code) = try UnixSocket.attach(path, with: bind)
        guard code == 0, chmod(path, 0o666) == 0, listen(bound.number, SOMAXCONN) == 0 else {
            throw Failure(
                "cannot listen on \(path)", code: code == 0 ? errno : code,
                cure: "name a --socket in a folder that you may write")
        }
        socket = bound
    }

    /// Also of a socket that systemd passed.
    package var boundPath: String {
        var (address, size) = (sockaddr_un(), socklen_t(MemoryLayout<sockaddr_un>.size))
        _ = withUnsafeMutableBytes(of: &address) {
            getsockname(socket.number, $0.baseAddress?.assumingMemoryBound(to: sockaddr.self), &size)
        }
        return withUnsafeBytes(of: address.sun_path) { String(decoding: $0.prefix { $0 != 0 }, as: UTF8.self) }
    }

    package func removeSocket() { if let path { unlink(path) } }

    /// For a socket that is listening already.
    package init(_ socket: Descriptor) { (self.socket, path) = (socket, nil) }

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
}
