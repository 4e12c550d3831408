import Delivery
import EventLoop
import Glibc
import LocationProtocol
import LocationSupport

/// One client's socket: lines in and lines out. It is read only once all that came before has been served.
package final class LineConnection {
    private enum Input { case open, skippingLine, ended }
    private enum Output { case open, peerGone, overLimit, closed }
    private enum Serving { case needsInput, paused, awaitingTurn }

    /// Seconds that one client may hold the loop.
    private static let turnBudget = 0.002
    /// A burst is written after this many lines, so that it does not count against a client that would take it.
    private static let linesPerBurst = 256
    /// Thousands that stall together must not all be thinned out on one fix, so only this many share a limit.
    private static let clientsPerSlack = 64

    package private(set) var outbox: Outbox
    /// Since when the socket has taken nothing.
    package private(set) var stalledSince: Uptime?

    private unowned let server: LineServer
    package let socket: Descriptor
    private var handler: (any LineHandler)?
    private var watcher: SocketPoller.Member?
    private var lines = LineBuffer()
    private var input = Input.open
    private var output = Output.open
    private var serving = Serving.needsInput
    private var isFlushScheduled = false
    private var awaitsDrain = false

    package init(_ socket: Descriptor, of server: LineServer) throws(Failure) {
        self.socket = socket
        self.server = server
        outbox = Outbox(slack: Int(socket.number) / Self.clientsPerSlack)
        watcher = try SocketPoller.Member(socket, of: server.poller) { [unowned self] in handle($0) }
    }

    package var isClosed: Bool { output == .closed }
    package var bufferedBytes: Int { lines.count }

    package func start(with handler: any LineHandler) { self.handler = handler }

    package func nextLine() -> [UInt8]? { lines.next() }

    package func send(_ line: [UInt8], as kind: Outbox.Kind) {
        guard output == .open else { return }
        outbox.add(line, as: kind)
        if (outbox.count + outbox.slack) % Self.linesPerBurst == 0 || outbox.eventBytes > Limits.unsentEventBytes {
            write()
            if outbox.eventBytes > Limits.unsentEventBytes { output = .overLimit }
        }
        if stalledSince == nil || output == .overLimit { requestFlush() }
    }

    /// Asks for one call to the handler's `drained`, once all has been sent.
    package func awaitDrain() {
        awaitsDrain = true
        requestFlush()
    }

    package func requestFlush() {
        guard !isFlushScheduled else { return }
        isFlushScheduled = true
        server.scheduleFlush(of: self)
    }

    /// Sends what the socket takes at once, and drops the rest.
    package func close() {
        guard !isClosed else { return }
        if output == .open { write() }
        let isOverLimit = output == .overLimit
        (output, watcher, lines, outbox) = (.closed, nil, LineBuffer(), Outbox())
        shutdown(socket.number, Int32(SHUT_RDWR))
        handler.take()?.closed(isOverLimit: isOverLimit)
    }

    func serve() {
        let end = Uptime.now + Self.turnBudget
        serving = .paused
        while let handler, handler.isReady {
            guard handler.serveNext() else {
                serving = .needsInput
                break
            }
            if Uptime.now > end { break }
        }
        requestFlush()
    }

    func flush() {
        isFlushScheduled = false
        if output == .open { write() }
        if output == .peerGone { handler?.peerLeft() }
        guard let handler else { return }
        guard output != .overLimit else { return close() }
        if serving == .needsInput, input == .ended, output == .peerGone || (outbox.isEmpty && !handler.expectsOutput) {
            return close()
        }
        if serving == .paused, handler.isReady {
            serving = .awaitingTurn
            server.scheduleTurn(of: self)
        }
        let wantsInput = serving == .needsInput && input != .ended
        // A hang-up is reported for ever, so it is not listened for while the last requests wait their turn.
        watcher?.watch(
            for: wantsInput || output == .open ? IOWatcher.Events(reading: wantsInput, writing: !outbox.isEmpty) : nil)
        if awaitsDrain, outbox.isEmpty {
            awaitsDrain = false
            handler.drained()
        }
    }

    private func handle(_ events: IOWatcher.Events) {
        if !events.isDisjoint(with: .hangUp) { losePeer() }
        requestFlush()
        guard serving == .needsInput, input != .ended, events != .writable, let handler else { return }
        socket.read(upTo: handler.bytesPerRead) { result in
            switch result {
            case .bytes(let bytes):
                take(bytes, for: handler)
            case .nothingYet:
                break
            case .end, .failed:
                input = .ended
                lines.finish()
            }
        }
        serve()
    }

    private func take(_ bytes: UnsafeBufferPointer<UInt8>, for handler: any LineHandler) {
        let lineEnd = bytes.firstIndex(of: UInt8(ascii: "\n"))
        // Reading pauses until all whole lines are served, so what is buffered is the start of one line.
        let more = bytes[..<(lineEnd ?? bytes.count)]
        let length = more.last.map { lines.count + more.count - ($0 == UInt8(ascii: "\r") ? 1 : 0) } ?? 0
        if input == .open, !handler.admits(lineOf: length, readLength: bytes.count) {
            (lines, input) = (LineBuffer(), .skippingLine)
        }
        guard input == .skippingLine else { return lines.append(bytes) }
        guard let lineEnd else { return }
        input = .open
        lines.append(UnsafeBufferPointer(rebasing: bytes[lineEnd...]))
    }

    private func write() {
        var (tookSome, failed) = (false, false)
        let isDrained = outbox.drain { [number = socket.number] bytes in
            let sent = Glibc.send(number, bytes.baseAddress, bytes.count, Int32(MSG_NOSIGNAL))
            failed = sent < 0 && errno != EAGAIN && errno != EINTR
            tookSome = tookSome || sent > 0
            return max(sent, 0)
        }
        guard !failed else { return losePeer() }
        // From here on `send` leaves flushing to the socket's being writable, which only a flush asks for.
        if !isDrained, stalledSince == nil, watcher?.events?.contains(.writable) != true { requestFlush() }
        stalledSince = isDrained ? nil : tookSome ? .now : stalledSince ?? .now
    }

    private func losePeer() {
        if output == .open { (output, outbox, stalledSince) = (.peerGone, Outbox(), nil) }
    }
}
