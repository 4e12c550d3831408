import Positioning

/// Finds intact sentences among whatever else a stream holds, however it is cut into reads.
///
/// A sentence ends at its checksum, so that no line end is needed or waited for.
struct SentenceFramer {
    typealias Body = UnsafeBufferPointer<UInt8>

    private enum State { case between, body, checksum, checksumDigit }
    private enum Checksums { case unknown, present, absent }

    static let longestSentence = 1024
    /// After this many sentences without a checksum, and none with one, the stream is taken to have no checksums.
    private static let proofOfNoChecksums = 4

    private(set) var counts = StreamCounts()
    private var state = State.between
    private var body = [UInt8](repeating: 0, count: longestSentence)
    private var length = 0
    private var sum: UInt8 = 0
    private var firstDigit: UInt8 = 0
    private var isEncapsulated = false
    private var checksums = Checksums.unknown
    private var held: [[UInt8]] = []

    /// Whether silence would still yield a sentence.
    var isHolding: Bool { !held.isEmpty || (state == .body && checksums != .present) }

    /// Calls `emit` with the text between `$` and `*`, and whether it had a checksum.
    mutating func consume(_ bytes: Body, emit: (Body, _ isChecked: Bool) -> Void) {
        var index = 0
        while index < bytes.count {
            if state == .body { index = copyText(from: bytes, at: index) }
            guard index < bytes.count else { return }
            step(bytes[index], emit: emit)
            index += 1
        }
    }

    /// The stream paused or ended. A lone sentence without a checksum counts only once nothing more can come.
    mutating func pause(isFinal: Bool, emit: (Body, Bool) -> Void) {
        if isFinal, state == .body { step(0x0A, emit: emit) }
        if held.count > 1 || isFinal { release(emit) }
    }

    private mutating func copyText(from bytes: Body, at start: Int) -> Int {
        let end = min(bytes.count, start + Self.longestSentence - length)
        var (index, length, sum) = (start, length, sum)
        body.withUnsafeMutableBufferPointer { body in
            while index < end {
                let byte = bytes[index]
                guard byte &- 0x20 < 0x5F, byte != 0x2A, byte != 0x24, byte != 0x21, byte != 0x5C else { break }
                body[length] = byte
                sum ^= byte
                length &+= 1
                index &+= 1
            }
        }
        (self.length, self.sum) = (length, sum)
        return index
    }

    private mutating func step(_ byte: UInt8, emit: (Body, Bool) -> Void) {
        let isLineEnd = byte == 0x0D || byte == 0x0A
        let isStart = byte == UInt8(ascii: "$") || byte == UInt8(ascii: "!")
        switch state {
        case .between:
            break
        case .body where byte == UInt8(ascii: "*"):
            state = .checksum
            return
        case .body:
            if isLineEnd || isStart || byte == UInt8(ascii: "\\") { endWithoutChecksum(emit) } else { reject() }
        case .checksum:
            if let digit = Self.hexDigit(byte) {
                firstDigit = digit
                state = .checksumDigit
                return
            }
            reject()
        case .checksumDigit:
            if let digit = Self.hexDigit(byte) {
                end(checksum: firstDigit << 4 | digit, emit)
                state = .between
                return
            }
            // Some firmware prints the checksum without its leading zero.
            if isLineEnd { end(checksum: firstDigit, emit) } else { reject() }
        }
        state = isStart ? .body : .between
        (length, sum, isEncapsulated) = (0, 0, byte == UInt8(ascii: "!"))
        if !isStart, !isLineEnd { counts.discardedBytes &+= 1 }
    }

    /// Whether the text starts like `GPGGA,` or `PUBX,`, which noise rarely does.
    private var hasAddress: Bool {
        var count = 0
        while count < length, body[count] &- 0x41 < 26 || (count > 0 && body[count] &- 0x30 < 10) { count += 1 }
        return count >= 4 && count < length && body[count] == UInt8(ascii: ",")
    }

    private mutating func end(checksum: UInt8, _ emit: (Body, Bool) -> Void) {
        guard hasAddress else { return reject() }
        // AIS comes from another device, so it does not show whether the receiver sends checksums.
        if !isEncapsulated, checksums != .present, checksum == sum || checksums == .unknown {
            checksums = .present
            counts.corruptSentences &+= held.count
            held = []
        }
        guard checksum == sum else { return reject() }
        counts.sentences &+= 1
        if !isEncapsulated { body.withUnsafeBufferPointer { emit(Body(rebasing: $0[..<length]), true) } }
    }

    private mutating func endWithoutChecksum(_ emit: (Body, Bool) -> Void) {
        guard checksums != .present, hasAddress, !isEncapsulated else { return reject() }
        held.append(Array(body[..<length]))
        if checksums == .absent || held.count >= Self.proofOfNoChecksums { release(emit) }
    }

    private mutating func release(_ emit: (Body, Bool) -> Void) {
        guard !held.isEmpty else { return }
        checksums = .absent
        counts.sentences &+= held.count
        for sentence in held { sentence.withUnsafeBufferPointer { emit($0, false) } }
        held = []
    }

    private mutating func reject() {
        if hasAddress { counts.corruptSentences &+= 1 } else { counts.discardedBytes &+= length + 1 }
    }

    private static func hexDigit(_ byte: UInt8) -> UInt8? {
        if byte &- 0x30 < 10 { return byte - 0x30 }
        return (byte | 0x20) &- 0x61 < 6 ? (byte | 0x20) - 0x57 : nil
    }
}
