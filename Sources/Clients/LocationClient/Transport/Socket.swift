import Glibc
import Synchronization

/// A connected Unix socket that never blocks the caller's thread.
final class Socket: Sendable {
    /// The wait before trying again while the listener's queue is full.
    private static let connectRetryPause = Duration.milliseconds(20)
    /// The most that one read takes.
    private static let readBytes = 1 << 16

    let path: String
    private let descriptor: Int32
    private let poller: Poller
    private let outgoing = Mutex<ArraySlice<UInt8>>([])

    private init(path: String) throws(ConnectionError) {
        guard let poller = Poller.shared else { throw ConnectionError(errno: errno, path: path) }
        self.poller = poller
        let descriptor = socket(
            AF_UNIX, Int32(SOCK_STREAM.rawValue | SOCK_NONBLOCK.rawValue | SOCK_CLOEXEC.rawValue), 0)
        guard descriptor >= 0 else { throw ConnectionError(errno: errno, path: path) }
        self.path = path
        self.descriptor = descriptor
    }

    deinit { close(descriptor) }

    static func connect(to path: String, within timeout: Duration) async throws -> Socket {
        let socket = try Socket(path: path)
        let deadline = SuspendingClock.now + timeout
        while try !socket.connect() {
            guard SuspendingClock.now < deadline else { throw ConnectionError(errno: ETIMEDOUT, path: path) }
            try await Task.sleep(for: connectRetryPause)
        }
        return socket
    }

    /// False while the listener's queue is full, which a Unix socket gives no way to wait for.
    private func connect() throws(ConnectionError) -> Bool {
        var address = sockaddr_un()
        let room = MemoryLayout.size(ofValue: address.sun_path) - 1
        guard (1...room).contains(path.utf8.count), !path.utf8.contains(0) else {
            throw ConnectionError(.invalidPath, "a socket's path must have 1 to \(room) bytes, unlike \"\(path)\"")
        }
        address.sun_family = sa_family_t(AF_UNIX)
        withUnsafeMutableBytes(of: &address.sun_path) { $0.copyBytes(from: path.utf8) }
        let code = withUnsafePointer(to: address) { pointer in
            pointer.withMemoryRebound(to: sockaddr.self, capacity: 1) {
                Glibc.connect(descriptor, $0, socklen_t(MemoryLayout<sockaddr_un>.size)) == 0 ? 0 : errno
            }
        }
        guard code == 0 || code == EAGAIN else { throw ConnectionError(errno: code, path: path) }
        return code == 0
    }

    var unsentBytes: Int { outgoing.withLock { $0.count } }

    /// They go out with the next `flush`.
    func enqueue(_ bytes: [UInt8]) { outgoing.withLock { $0 += bytes } }

    /// For another task than the one that reads.
    func sendAtOnce(_ bytes: [UInt8]) throws(ConnectionError) {
        enqueue(bytes)
        try flush()
        if unsentBytes > 0 { poller.interrupt(descriptor) }
    }

    func flush() throws(ConnectionError) {
        try outgoing.withLock { bytes throws(ConnectionError) in
            guard !bytes.isEmpty else { return }
            bytes.removeFirst(try write(bytes))
            if bytes.isEmpty { bytes = [] }
        }
    }

    /// How many bytes were written. If the peer has closed, all count as written, so that the caller goes on to read
    /// what it sent before closing.
    private func write(_ bytes: ArraySlice<UInt8>) throws(ConnectionError) -> Int {
        let (count, code) = bytes.withUnsafeBytes {
            (send(descriptor, $0.baseAddress, $0.count, Int32(MSG_NOSIGNAL)), errno)
        }
        if count >= 0 { return count }
        if code == EPIPE || code == ECONNRESET { return bytes.count }
        guard code == EAGAIN || code == EINTR else { throw ConnectionError(errno: code, path: path) }
        return 0
    }

    /// Hands over what has arrived, and says whether there was anything.
    func read(into take: (UnsafeBufferPointer<UInt8>) -> Void) throws(ConnectionError) -> Bool {
        let code = withUnsafeTemporaryAllocation(of: UInt8.self, capacity: Self.readBytes) { buffer in
            let count = recv(descriptor, buffer.baseAddress, buffer.count, 0)
            guard count > 0 else { return count == 0 ? ECONNRESET : errno }
            take(UnsafeBufferPointer(rebasing: buffer[..<count]))
            return 0
        }
        guard code == 0 || code == EAGAIN || code == EINTR else { throw ConnectionError(errno: code, path: path) }
        return code == 0
    }

    /// Returns when there is something to read or room for what waits, or at the latest at `deadline`.
    func wait(until deadline: SuspendingClock.Instant) async throws {
        await withTaskCancellationHandler {
            await withCheckedContinuation { continuation in
                let writes = unsentBytes > 0
                poller.add(descriptor, events: POLLIN | (writes ? POLLOUT : 0), until: deadline, resuming: continuation)
                // Either may have come before the wait was there to be interrupted.
                if Task.isCancelled || (!writes && unsentBytes > 0) { poller.interrupt(descriptor) }
            }
        } onCancel: {
            poller.interrupt(descriptor)
        }
        try Task.checkCancellation()
    }
}
