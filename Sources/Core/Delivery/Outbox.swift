import LocationProtocol

/// The lines that wait for one client. A line that many clients get is held once.
@usableFromInline
package struct Outbox {
    package enum Kind {
        case reply
        /// An event that only the next one of its topic can replace.
        case perishable(Topic)
        /// An event that can be read again from the journal.
        case journaled
        case event
        case skipped(Topic, count: Int)

        package init(_ shared: SharedEvent) {
            if let topic = shared.perishableTopic {
                self = .perishable(topic)
                return
            }
            switch shared.event {
            case .stored, .journal(_, .sequence): self = .journaled
            default: self = .event
            }
        }
    }

    private struct Line {
        var bytes: [UInt8]
        let kind: Kind
    }

    /// Short replies are joined up to this many bytes: as separate buffers, 1 MiB of them would take 12 MiB of memory.
    private static let joinedReplyBytes = 4096
    private static let bytesPerSend = 32_768
    /// Room for this many lines is kept while there are none.
    private static let idleCapacity = 16

    /// How many events may wait beyond the limit before the stale ones go.
    package let slack: Int
    private var lines: [Line] = []
    private var first = 0
    private var sentOfFirst = 0
    package private(set) var perishables = 0
    package private(set) var replyBytes = 0
    package private(set) var journaledBytes = 0
    package private(set) var eventBytes = 0

    package init(slack: Int = 0) { self.slack = slack }

    @usableFromInline package var count: Int { lines.count - first }
    @usableFromInline package var isEmpty: Bool { count == 0 }

    package mutating func add(_ bytes: [UInt8], as kind: Kind) {
        let line = Line(bytes: bytes, kind: kind)
        account(for: line, sign: 1)
        if case .reply = kind, case .reply? = lines.last?.kind,
            lines[lines.count - 1].bytes.count < Self.joinedReplyBytes
        {
            lines[lines.count - 1].bytes += bytes
            return
        }
        lines.append(line)
        if perishables > Limits.waitingEvents + slack { skipStale() }
    }

    /// Offers the next bytes to `send`, which returns how many it took. False if it did not take them all.
    package mutating func drain(through send: (UnsafeRawBufferPointer) -> Int) -> Bool {
        // The usual case: one line, which the socket takes whole.
        if lines.count == 1, sentOfFirst == 0 {
            let line = lines.removeLast()
            let sent = line.bytes.withUnsafeBytes(send)
            if sent == line.bytes.count {
                account(for: line, sign: -1)
                return true
            }
            (lines, sentOfFirst) = ([line], sent)
            return false
        }
        while !isEmpty {
            var chunk = lines[first].bytes[sentOfFirst...]
            for line in lines[(first + 1)...] {
                guard chunk.count + line.bytes.count <= Self.bytesPerSend else { break }
                chunk += line.bytes
            }
            let sent = chunk.withUnsafeBytes(send)
            advance(by: sent)
            if sent < chunk.count { return false }
        }
        return true
    }

    private mutating func advance(by sent: Int) {
        sentOfFirst += sent
        while first < lines.count, sentOfFirst >= lines[first].bytes.count {
            sentOfFirst -= lines[first].bytes.count
            account(for: lines[first], sign: -1)
            first += 1
        }
        if first == lines.count {
            lines.removeAll(keepingCapacity: lines.capacity <= Self.idleCapacity)
            first = 0
        } else if first >= lines.count / 2 {
            lines.removeFirst(first)
            first = 0
        }
    }

    private mutating func account(for line: Line, sign: Int) {
        switch line.kind {
        case .reply: replyBytes += sign * line.bytes.count
        case .perishable: perishables += sign
        case .journaled: journaledBytes += sign * line.bytes.count
        case .event: eventBytes += sign * line.bytes.count
        case .skipped: break
        }
    }

    /// Keeps the newest event of each topic, and puts before it how many went.
    private mutating func skipStale() {
        let start = first + (sentOfFirst > 0 ? 1 : 0)
        var newest: [Topic: Int] = [:]
        for index in start..<lines.count {
            if case .perishable(let topic) = lines[index].kind { newest[topic] = index }
        }
        var kept = Array(lines[first..<start])
        var skipped: [Topic: Int] = [:]
        for index in start..<lines.count {
            switch lines[index].kind {
            case .skipped(let topic, let count):
                skipped[topic, default: 0] += count
            case .perishable(let topic) where index != newest[topic]:
                skipped[topic, default: 0] += 1
                perishables -= 1
            case .perishable(let topic):
                if let count = skipped[topic] {
                    kept.append(
                        Line(bytes: Event.skipped(topic, count: count).line, kind: .skipped(topic, count: count)))
                }
                kept.append(lines[index])
            default:
                kept.append(lines[index])
            }
        }
        (lines, first) = (kept, 0)
    }
}
