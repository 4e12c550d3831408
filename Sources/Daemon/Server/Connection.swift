import EventLoop
import Glibc
import LocationModel
import LocationProtocol
import LocationSupport

protocol ConnectionOwner: AnyObject {
    /// For requests that are too long to parse on the loop.
    var parser: Worker { get }
    /// False if the request must wait for earlier ones. It is offered again after `resume`.
    func handle(_ line: RequestLine, from connection: Connection) -> Bool
    /// Asks for a call to `flush` before the loop sleeps.
    func needsFlush(_ connection: Connection)
    /// Asks for a call to `resume` after others have had a turn.
    func needsTurn(_ connection: Connection)
    func drained(_ connection: Connection)
    func closed(_ connection: Connection)
}

/// One client's socket: lines in, lines out, and the limits on both.
final class Connection {
    private static let longestInlineRequest = 16_384
    /// Seconds that one client may hold the loop.
    private static let turn = 0.002

    let credentials: Credentials
    let account: Account
    var permission = Permission()
    var topics: Set<Topic> = []
    var awaitsTurn = false
    /// Requests that will be answered later.
    var unanswered = 0
    /// Changes to regions that are on their way to the disk.
    var unstoredChanges = 0
    /// Set to get one call to `drained`.
    var awaitsDrain = false { didSet { if awaitsDrain { requestFlush() } } }
    private(set) var outbox = Outbox()
    /// Since when the socket has taken nothing.
    private(set) var stalledSince: Uptime?
    private(set) var isClosed = false

    private unowned let owner: any ConnectionOwner
    private let socket: Descriptor
    private var watcher: Crowd.Member?
    private var input = LineBuffer()
    private var countedBytes = 0
    private var held: RequestLine?
    private var bytesInParser = 0
    private var suspensions = 0
    private var isSuspended: Bool { suspensions > 0 }
    private var hasBacklog = false
    private var isPausedByReplies = false
    private var isSkippingLine = false
    private var hasInputEnded = false
    private var isPeerGone = false
    private var isFlushPending = false
    private var isOverLimit = false

    init(
        _ socket: Descriptor, credentials: Credentials, account: Account, owner: any ConnectionOwner, in crowd: Crowd
    ) throws(Failure) {
        self.socket = socket
        self.credentials = credentials
        self.account = account
        self.owner = owner
        // Thousands that stall together must not all be thinned out on the same fix.
        outbox.slack = Int(socket.number) / 64
        watcher = try Crowd.Member(socket, of: crowd) { [unowned self] in ready($0) }
    }

    func send(_ line: [UInt8], as kind: Outbox.Kind) {
        guard !isPeerGone, !isClosed, !isOverLimit else { return }
        outbox.add(line, as: kind)
        // A burst must not count against a client that would have taken it.
        if (outbox.count + outbox.slack) % 256 == 0 || outbox.eventBytes > Limits.unsentEventBytes { write() }
        isOverLimit = outbox.eventBytes > Limits.unsentEventBytes
        if stalledSince == nil || isOverLimit { requestFlush() }
    }

    func reply(_ line: [UInt8]) { send(line, as: .reply) }

    /// Holds back later requests while one is prepared off the loop.
    func suspend() { suspensions += 1 }

    func endSuspension() {
        suspensions -= 1
        resume()
    }

    func resume() {
        guard !isClosed else { return }
        let end = Uptime.now + Self.turn
        hasBacklog = true
        while !isSuspended, !isBackedUp {
            guard let line = held.take() ?? nextRequest() else { break }
            guard owner.handle(line, from: self) else {
                held = line
                break
            }
            if Uptime.now > end {
                owner.needsTurn(self)
                break
            }
        }
        isPausedByReplies = isBackedUp
        countInput()
        requestFlush()
    }

    func flush() {
        isFlushPending = false
        guard !isClosed else { return }
        write()
        if isOverLimit {
            Log.warning(
                "closed a connection of user \(credentials.user) with over \(Limits.unsentEventBytes >> 20) MiB of "
                    + "unread events; it must read faster, or use persistent regions, whose events wait on the disk")
            return close()
        }
        let hasWorkLeft = hasBacklog || isSuspended || !hasInputEnded
        let isFinished = isPeerGone || (topics.isEmpty && unanswered == 0 && outbox.isEmpty)
        guard hasWorkLeft || !isFinished else { return close() }
        if isPausedByReplies, !isBackedUp {
            isPausedByReplies = false
            owner.needsTurn(self)
        }
        let wantsInput = !hasInputEnded && !hasBacklog && !isSuspended
        watcher?.events = IOWatcher.Events(reading: wantsInput, writing: !outbox.isEmpty)
        // A hang-up is reported for ever, so it is not listened for while the last requests wait their turn.
        watcher?.isEnabled = wantsInput || !isPeerGone
        if outbox.isEmpty, awaitsDrain {
            awaitsDrain = false
            owner.drained(self)
        }
    }

    func close() {
        guard !isClosed else { return }
        (isClosed, watcher, input, bytesInParser, outbox) = (true, nil, LineBuffer(), 0, Outbox())
        shutdown(socket.number, Int32(SHUT_RDWR))
        countInput()
        owner.closed(self)
    }

    /// Requests cause events too, and pipelining them must not lead to the limit that closes the connection.
    private var isBackedUp: Bool {
        outbox.replyBytes > (permission.isAuthorized ? Limits.unsentReplyBytes : Limits.Unauthorized.unsentReplyBytes)
            || outbox.eventBytes > Limits.unsentEventBytes / 2
    }

    private func requestFlush() {
        guard !isFlushPending else { return }
        isFlushPending = true
        owner.needsFlush(self)
    }

    private func ready(_ events: IOWatcher.Events) {
        if !events.isDisjoint(with: .hangUp) { losePeer() }
        requestFlush()
        guard watcher?.events.contains(.readable) == true, events != .writable else { return }
        // Only a line that spans reads is measured, so a read must be no longer than the limit.
        socket.read(upTo: permission.isAuthorized ? 16_384 : Limits.Unauthorized.requestBytes) { result in
            switch result {
            case .bytes(let bytes):
                take(bytes)
            case .nothingYet:
                break
            case .end, .failed:
                hasInputEnded = true
                input.finish()
            }
        }
        resume()
    }

    private func take(_ bytes: UnsafeBufferPointer<UInt8>) {
        let lineEnd = bytes.firstIndex(of: UInt8(ascii: "\n"))
        // Reading pauses until all whole lines are handled, so what is buffered is the start of one line.
        let more = bytes[..<(lineEnd ?? bytes.count)]
        let length = more.last.map { input.count + more.count - ($0 == UInt8(ascii: "\r") ? 1 : 0) } ?? 0
        if !isSkippingLine, !permission.isAuthorized, length > Limits.Unauthorized.requestBytes {
            refuseLine("the request line of a user who is not authorized may be at most 4 KiB long")
        } else if !isSkippingLine, length > Limits.requestBytes {
            refuseLine("a request line may be at most 4 MiB long")
        } else if !isSkippingLine, length > bytes.count,
            account.unfinishedBytes + bytes.count > Limits.unfinishedRequestBytesPerUser
        {
            refuseLine("one user's unfinished requests may take at most 16 MiB")
        }
        guard isSkippingLine else { return input.append(bytes) }
        guard let lineEnd else { return }
        isSkippingLine = false
        input.append(UnsafeBufferPointer(rebasing: bytes[lineEnd...]))
    }

    private func refuseLine(_ limit: String) {
        (input, isSkippingLine) = (LineBuffer(), true)
        reply(ReplyAddress.none.error(LocationError(.limitExceeded, limit)))
    }

    private func nextRequest() -> RequestLine? {
        guard let line = input.next() else {
            hasBacklog = false
            return nil
        }
        guard line.count > Self.longestInlineRequest else { return RequestLine(line) }
        suspend()
        bytesInParser = line.count
        owner.parser.run {
            RequestLine(line)
        } then: { [self] parsed in
            (held, bytesInParser) = (parsed, 0)
            endSuspension()
        }
        return nil
    }

    private func countInput() {
        account.unfinishedBytes += input.count + bytesInParser - countedBytes
        countedBytes = input.count + bytesInParser
    }

    private func write() {
        var (tookSome, failed) = (false, false)
        let isDrained = outbox.drain { [socket] bytes in
            let sent = Glibc.send(socket.number, bytes.baseAddress, bytes.count, Int32(MSG_NOSIGNAL))
            failed = sent < 0 && errno != EAGAIN && errno != EINTR
            tookSome = tookSome || sent > 0
            return max(sent, 0)
        }
        stalledSince = isDrained ? nil : tookSome ? .now : stalledSince ?? .now
        if failed { losePeer() } else if !isDrained { watcher?.events.insert(.writable) }
    }

    /// What the client sent before it went is still carried out.
    private func losePeer() {
        (isPeerGone, outbox, stalledSince) = (true, Outbox(), nil)
    }
}
