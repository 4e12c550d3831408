import Dispatch
import Glibc

/// A connected Unix socket that never blocks the caller's thread.
final class Socket: Sendable {
    /// The wait before trying again while the listener's queue is full.
    private static let connectRetryPause = Duration.milliseconds(20)
    /// The most that one read takes.
    private static let readBytes = 1 << 16

    let path: String
    private let descriptor: Int32
    /// Waiting happens here, since Swift's own few threads must not block.
    private let waiter = DispatchQueue(label: "LocationClient.Socket")

    private init(path: String) throws(ConnectionError) {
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

    /// How many bytes were written. If the peer has closed, all count as written, so that the caller goes on to read
    /// what it sent before closing.
    func write(_ bytes: ArraySlice<UInt8>) throws(ConnectionError) -> Int {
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

    /// Returns when the socket is ready, or at the latest after `timeout`. Cancelling ends the connection.
    func wait(toWrite: Bool, timeout: Duration) async throws {
        let milliseconds = Int32(min(max((timeout / .milliseconds(1)).rounded(.up), 0), Double(Int32.max)))
        await withTaskCancellationHandler {
            await withCheckedContinuation { continuation in
                waiter.async {
                    var entry = pollfd(fd: self.descriptor, events: Int16(POLLIN | (toWrite ? POLLOUT : 0)), revents: 0)
                    poll(&entry, 1, milliseconds)
                    continuation.resume()
                }
            }
        } onCancel: {
            shutdown(descriptor, Int32(SHUT_RDWR))
        }
        try Task.checkCancellation()
    }
}
