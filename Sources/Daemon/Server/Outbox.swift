import LocationProtocol

/// The lines that wait for one client. A line that many clients get is held once.
struct Outbox {
    enum Kind {
        case reply
        /// An event that only the next one of its topic can replace.
        case perishable(Topic)
        /// An event that can be read again from the journal.
        case journaled
        case event
        case skipped(Topic, count: Int)
    }

    private struct Line {
        var bytes: [UInt8]
        let kind: Kind
    }

    /// How many events may wait beyond the limit before the stale ones go.
    var slack = 0
    private var lines: [Line] = []
    private var first = 0
    private var sentOfFirst = 0
    private(set) var perishables = 0
    private(set) var replyBytes = 0
    private(set) var journaledBytes = 0
    private(set) var eventBytes = 0

    var count: Int { lines.count - first }
    var isEmpty: Bool { count == 0 }

    mutating func add(_ bytes: [UInt8], as kind: Kind) {
        let line = Line(bytes: bytes, kind: kind)
        account(for: line, sign: 1)
        // Apart, a mebibyte of short replies would take twelve.
        if case .reply = kind, case .reply? = lines.last?.kind, lines[lines.count - 1].bytes.count < 4096 {
            lines[lines.count - 1].bytes += bytes
            return
        }
        lines.append(line)
        if perishables > Limits.waitingEvents + slack { skipStale() }
    }

    /// Offers the next bytes to `send`, which returns how many it took. False if it did not take them all.
    mutating func drain(through send: (UnsafeRawBufferPointer) -> Int) -> Bool {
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
                guard chunk.count + line.bytes.count <= 32_768 else { break }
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
            lines.removeAll(keepingCapacity: lines.capacity <= 16)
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
                    kept.append(Line(bytes: Events.skipped(topic, count: count), kind: .skipped(topic, count: count)))
                }
                kept.append(lines[index])
            default:
                kept.append(lines[index])
            }
        }
        (lines, first) = (kept, 0)
    }
}
