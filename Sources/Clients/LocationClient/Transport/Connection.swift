import Glibc
import LocationModel
import LocationSupport

/// Lines to and from one daemon, for one task at a time.
///
/// Bytes move only inside `receive`. So a slow consumer holds the daemon back instead of filling memory here, and
/// its own slowness is never taken for the daemon's silence.
final class Connection {
    /// An error that concerns neither a request nor a topic, but the connection.
    struct TurnedAway: Error {
        let error: LocationError
    }

    static let probeID = "alive"
    /// In bytes. It is above the longest list of regions that the daemon's limits allow.
    private static let longestLine = 256 << 20

    let socket: Socket
    private let responseTimeout: Duration
    private var incoming = LineBuffer()
    /// When the socket last had nothing to read.
    private var lastIdle = ContinuousClock.now

    var path: String { socket.path }

    init(path: String, responseTimeout: Duration) async throws {
        socket = try await Socket.connect(to: path, within: responseTimeout)
        self.responseTimeout = responseTimeout
        let hello = try await receive()
        guard hello.type == "hello", hello.protocolVersion == 1 else {
            throw ConnectionError.incompatible(path: path, "does not speak version 1 of locationd's protocol")
        }
    }

    func send(_ line: [UInt8]) { socket.enqueue(line) }

    func receive() async throws -> Message {
        while true {
            try Task.checkCancellation()
            guard let line = incoming.next() else {
                try await fill()
                continue
            }
            let message = try Message(line: line, from: path, after: lastIdle)
            if message.answersProbe { continue }
            if !message.isAnswer, message.topic == nil, let error = message.error { throw TurnedAway(error: error) }
            return message
        }
    }

    /// Waits for more bytes. Silence is normal, so after half the timeout the daemon is asked for a sign of life.
    private func fill() async throws {
        guard incoming.count <= Self.longestLine else {
            throw ConnectionError.incompatible(path: path, "sent a line without end")
        }
        if try await exchange(for: responseTimeout / 2) { return }
        send(Array(#"{"op":"getStatus","id":"\#(Self.probeID)"}\#n"#.utf8))
        if try await exchange(for: responseTimeout / 2) { return }
        throw ConnectionError(errno: ETIMEDOUT, path: path)
    }

    /// Writes what waits, and says whether anything arrived in time.
    private func exchange(for duration: Duration) async throws -> Bool {
        // This clock stops while the machine sleeps. Otherwise the deadline would pass then, and the daemon seem hung.
        let deadline = SuspendingClock.now + duration
        while true {
            try socket.flush()
            let start = ContinuousClock.now
            if try socket.read(into: { incoming.append($0) }) { return true }
            lastIdle = start
            guard SuspendingClock.now < deadline else { return false }
            try await socket.wait(until: deadline)
        }
    }
}
