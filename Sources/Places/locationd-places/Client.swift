import Glibc
import LineServer
import LocationModel
import LocationProtocol

/// One connection. It is read only while it has few requests open and takes its replies.
final class Client: LineHandler {
    private static let longestLine = 64 << 10
    private static let mostOpenRequests = 16
    private static let mostUnsentBytes = 256 << 10

    let number: Int
    let user: uid_t
    let bytesPerRead = 16_384
    private unowned let service: Service
    private let connection: LineConnection
    private var openRequests = 0

    init(_ connection: LineConnection, number: Int, user: uid_t, service: Service) {
        (self.connection, self.number, self.user, self.service) = (connection, number, user, service)
    }

    var isOpen: Bool { !connection.isClosed }
    var expectsOutput: Bool { openRequests > 0 }

    /// Until the data is loaded, requests stay where they are.
    var isReady: Bool {
        service.handler != nil && openRequests < Self.mostOpenRequests
            && connection.outbox.replyBytes < Self.mostUnsentBytes
    }

    /// Each request gets one.
    func answer(_ line: [UInt8]) {
        openRequests -= 1
        connection.send(line, as: .reply)
    }

    func wake() { connection.requestFlush() }

    func admits(lineOf length: Int, readLength: Int) -> Bool {
        guard length > Self.longestLine else { return true }
        let error = LocationError(.limitExceeded, "a request may have at most \(Self.longestLine) bytes")
        connection.send(ReplyAddress.none.error(error), as: .reply)
        connection.close()
        return false
    }

    func serveNext() -> Bool {
        guard let line = connection.nextLine() else { return false }
        openRequests += 1
        service.handler?.handle(line, from: self)
        return true
    }

    /// No server is asked on behalf of a client that has gone.
    func peerLeft() { connection.close() }

    func drained() {}

    func closed(isOverLimit: Bool) { service.remove(self) }
}
