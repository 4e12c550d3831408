import Access
import Delivery
import EventLoop
import LineServer
import LocationModel
import LocationProtocol
import LocationSupport
import Service

/// Stands between one connection and its session: lines become requests, and events and replies become lines.
final class Client {
    /// Longer requests are parsed off the loop. It is also the size of a read.
    private static let longestInlineRequest = 16_384

    private unowned let server: SocketServer
    private let connection: LineConnection
    private let session: Session
    private let ticket: AdmissionPolicy.Ticket
    /// A request that is parsed, but has had to wait.
    private var held: RequestLine?
    private var bytesInParser = 0
    private var countedBytes = 0

    init(_ connection: LineConnection, session: Session, ticket: AdmissionPolicy.Ticket, server: SocketServer) {
        (self.connection, self.session, self.ticket, self.server) = (connection, session, ticket, server)
    }

    private func parseOffTheLoop(_ line: [UInt8]) {
        bytesInParser = line.count
        server.parser.run {
            RequestLine(line)
        } then: { [self] parsed in
            (held, bytesInParser) = (parsed, 0)
            connection.requestFlush()
        }
    }

    private func countInput() {
        let bytes = connection.isClosed ? 0 : connection.bufferedBytes + bytesInParser
        guard bytes != countedBytes else { return }
        let total = (server.unfinishedBytes[session.principal.user] ?? 0) + bytes - countedBytes
        server.unfinishedBytes[session.principal.user] = total == 0 ? nil : total
        countedBytes = bytes
    }

    private func exceededLimit(lineLength: Int, readLength: Int) -> String? {
        if !session.permission.isAuthorized, lineLength > Limits.Unauthorized.requestBytes {
            return "the request line of a user who is not authorized may be at most 4 KiB long"
        }
        if lineLength > Limits.requestBytes { return "a request line may be at most 4 MiB long" }
        let unfinished = (server.unfinishedBytes[session.principal.user] ?? 0) + readLength
        guard lineLength > readLength, unfinished > Limits.unfinishedRequestBytesPerUser else { return nil }
        return "one user's unfinished requests may take at most 16 MiB"
    }
}

extension Client: LineHandler {
    var bytesPerRead: Int {
        session.permission.isAuthorized ? Self.longestInlineRequest : Limits.Unauthorized.requestBytes
    }

    /// Requests cause events too, and pipelining them must not lead to the limit that closes the connection.
    var isReady: Bool {
        let replyLimit =
            session.permission.isAuthorized ? Limits.unsentReplyBytes : Limits.Unauthorized.unsentReplyBytes
        return session.isReady && bytesInParser == 0 && connection.outbox.replyBytes <= replyLimit
            && connection.outbox.eventBytes <= Limits.unsentEventBytes / 2
    }

    var expectsOutput: Bool { session.expectsOutput }

    func admits(lineOf length: Int, readLength: Int) -> Bool {
        guard let limit = exceededLimit(lineLength: length, readLength: readLength) else { return true }
        send(.error(LocationError(.limitExceeded, limit)), to: .none)
        return false
    }

    func serveNext() -> Bool {
        defer { countInput() }
        if held == nil {
            guard let line = connection.nextLine() else { return false }
            if line.count > Self.longestInlineRequest { parseOffTheLoop(line) } else { held = RequestLine(line) }
        }
        if let request = held, server.service.handle(request, from: session) { held = nil }
        return true
    }

    func peerLeft() {}

    func drained() { server.service.drained(session) }

    func closed(isOverLimit: Bool) {
        if isOverLimit {
            Log.warning(
                "closed a connection of user \(session.principal.user) with over \(Limits.unsentEventBytes >> 20) MiB "
                    + "of unread events; it must read faster, or use persistent regions, whose events wait on the disk")
        }
        countInput()
        server.admission.release(ticket)
        server.service.disconnect(session)
    }
}

extension Client: Subscriber {
    var backlog: Backlog {
        Backlog(
            journaledBytes: connection.outbox.journaledBytes, eventBytes: connection.outbox.eventBytes,
            stalledSince: connection.stalledSince)
    }

    func send(_ event: SharedEvent) { connection.send(event.line, as: Outbox.Kind(event)) }
    func send(_ reply: Reply, to address: ReplyAddress) { connection.send(reply.line(to: address), as: .reply) }
    func awaitDrain() { connection.awaitDrain() }
    func sessionBecameReady() { connection.requestFlush() }

    func unit(among units: Set<String>, of process: Int32?) -> String? {
        guard let process else { return ControlGroups.unit(among: units, ofPeer: connection.socket) }
        return ControlGroups.unit(among: units, of: process)
    }
}
