import EventLoop
import Glibc
import LocationModel
import LocationProtocol
import LocationSupport

/// One connection. It is read only while it has few requests open and takes its replies.
final class Client {
    static let longestLine = 64 << 10
    private static let mostOpenRequests = 16

    let number: Int
    let user: uid_t
    private let socket: Descriptor
    private var watcher: IOWatcher?
    private var incoming = LineBuffer()
    private var outgoing: ArraySlice<UInt8> = []
    private var openRequests = 0
    private var hasEnded = false
    /// Whether `incoming` may hold a whole line.
    private var hasLines = false

    var isOpen: Bool { watcher != nil }
    var isWaiting: Bool { openRequests > 0 || hasLines }

    init(_ socket: Descriptor, number: Int, user: uid_t, on loop: EventLoop) throws(Failure) {
        (self.socket, self.number, self.user) = (socket, number, user)
        watcher = try IOWatcher(socket, on: loop) { [unowned self] events in
            if events.contains(.hangUp) { watcher = nil } else if events.contains(.readable) { read() }
        }
    }

    func send(_ line: [UInt8]) { outgoing += line }

    /// Each line that `serve` hands out gets one.
    func answer(_ line: [UInt8]) {
        openRequests -= 1
        send(line)
    }

    /// Says why, and closes without waiting for the client.
    func turnAway(_ limit: String) {
        send(ReplyAddress.none.error(LocationError(.limitExceeded, limit)))
        flush()
        watcher = nil
    }

    /// Hands out a few requests, and writes what waits. Without `handle`, requests stay where they are.
    func serve(_ handle: (([UInt8]) -> Void)?) {
        for _ in 0..<Self.mostOpenRequests where isOpen && hasLines && hasRoom {
            guard let handle else { break }
            let line = incoming.next()
            hasLines = line != nil
            guard line?.count ?? incoming.count <= Self.longestLine else {
                return turnAway("a request may have at most \(Self.longestLine) bytes")
            }
            guard let line else { break }
            openRequests += 1
            handle(line)
        }
        flush()
        guard !hasEnded || isWaiting || !outgoing.isEmpty else {
            watcher = nil
            return
        }
        // Asking to write also brings the next turn, after the other clients have had theirs.
        let wantsTurn = !outgoing.isEmpty || (hasLines && hasRoom && handle != nil)
        watcher?.events = (hasLines || hasEnded ? [] : IOWatcher.Events.readable).union(wantsTurn ? .writable : [])
    }

    private var hasRoom: Bool { openRequests < Self.mostOpenRequests && outgoing.count < 256 << 10 }

    private func read() {
        socket.read { result in
            switch result {
            case .bytes(let bytes):
                incoming.append(bytes)
                hasLines = true
            case .end:
                incoming.finish()
                (hasEnded, hasLines) = (true, true)
            case .failed: watcher = nil
            case .nothingYet: break
            }
        }
    }

    private func flush() {
        guard isOpen, !outgoing.isEmpty else { return }
        let count = outgoing.withUnsafeBytes {
            Glibc.send(socket.number, $0.baseAddress, $0.count, Int32(MSG_NOSIGNAL))
        }
        if count >= 0 {
            outgoing = count == outgoing.count ? [] : outgoing.dropFirst(count)
        } else if errno != EAGAIN, errno != EINTR {
            watcher = nil
        }
    }
}
