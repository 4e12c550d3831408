import LocationSupport
import Positioning

/// Finds intact sentences among whatever else a stream holds, however it is cut into reads.
///
/// A sentence ends at its checksum, so that no line end is needed or waited for.
struct SentenceFramer {
    typealias Body = UnsafeBufferPointer<UInt8>

    enum Integrity {
        case checked, unchecked
        /// Only its address may be read.
        case refused(NoFixCause)
    }

    private enum State { case between, body, checksum, checksumDigit }

    static let longestSentence = 1024
    /// After this many sentences without a checksum, and none with one, a talker is taken to have no checksums.
    static let proofOfNoChecksums = 4
    private static let mostHeld = 32

    private(set) var counts = StreamCounts()
    private var state = State.between
    private var body = [UInt8](repeating: 0, count: longestSentence)
    private var length = 0
    private var sum: UInt8 = 0
    private var firstDigit: UInt8 = 0
    private var isEncapsulated = false
    private var habits = ChecksumHabits()
    /// Sentences without a checksum, of talkers whose habit is not known yet.
    private var held: [[UInt8]] = []

    /// Whether silence would still yield a sentence.
    var isHolding: Bool { !held.isEmpty || (state == .body && (!habits.hasChecksums || habits.hasNone)) }

    /// Calls `emit` with the text between `$` and `*`, and how far it can be trusted.
    mutating func consume(_ bytes: Body, emit: (Body, Integrity) -> Void) {
        var index = 0
        while index < bytes.count {
            if state == .between, bytes[index] == 0x0D || bytes[index] == 0x0A {
                index += 1
                continue
            }
            if state == .body { index = copyText(from: bytes, at: index) }
            guard index < bytes.count else { return }
            step(bytes[index], emit: emit)
            index += 1
        }
    }

    /// The stream paused or ended. A lone sentence without a checksum counts only once nothing more can come.
    mutating func pause(isFinal: Bool, emit: (Body, Integrity) -> Void) {
        if isFinal, state == .body { step(0x0A, emit: emit) }
        let needed = isFinal && !habits.hasChecksums ? 1 : 2
        for talker in held.map(Talker.init(of:)) { release(talker, ifAtLeast: needed, emit) }
    }

    private mutating func copyText(from bytes: Body, at start: Int) -> Int {
        let end = min(bytes.count, start + Self.longestSentence - length)
        var (index, length, sum) = (start, length, sum)
        body.withUnsafeMutableBufferPointer { body in
            var sums: UInt64 = 0
            while end &- index >= 8 {
                let word = UnsafeRawBufferPointer(bytes).loadUnaligned(fromByteOffset: index, as: UInt64.self)
                guard Self.isPlain(word) else { break }
                UnsafeMutableRawBufferPointer(body).storeBytes(of: word, toByteOffset: length, as: UInt64.self)
                sums ^= word
                length &+= 8
                index &+= 8
            }
            for shift: UInt64 in [32, 16, 8] { sums ^= sums >> shift }
            sum ^= UInt8(truncatingIfNeeded: sums)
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

    /// Whether all eight bytes lie from `+` to `[`, as digits, capitals and a number's punctuation do.
    private static func isPlain(_ word: UInt64) -> Bool {
        let each: UInt64 = 0x0101_0101_0101_0101
        // For bytes below 0x80, each sum sets the top bit of those that reach a limit, and none carries.
        let (reachesFirst, passesLast) = (word &+ each * (0x80 - 0x2B), word &+ each * (0x80 - 0x5C))
        return (word | ~reachesFirst | passesLast) & (each * 0x80) == 0
    }

    private mutating func step(_ byte: UInt8, emit: (Body, Integrity) -> Void) {
        let isLineEnd = byte == 0x0D || byte == 0x0A
        let isStart = byte == UInt8(ascii: "$") || byte == UInt8(ascii: "!")
        switch state {
        case .between:
            break
        case .body where byte == UInt8(ascii: "*"):
            state = .checksum
            return
        case .body:
            if isLineEnd || isStart || byte == UInt8(ascii: "\\") { endWithoutChecksum(emit) } else { reject(emit) }
        case .checksum:
            if let digit = byte.hexDigit {
                firstDigit = digit
                state = .checksumDigit
                return
            }
            reject(emit)
        case .checksumDigit:
            if let digit = byte.hexDigit {
                end(checksum: firstDigit << 4 | digit, emit)
                state = .between
                return
            }
            // Some firmware prints the checksum without its leading zero.
            if isLineEnd { end(checksum: firstDigit, emit) } else { reject(emit) }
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

    private mutating func end(checksum: UInt8, _ emit: (Body, Integrity) -> Void) {
        guard hasAddress else { return reject(emit) }
        // AIS is not read, so its habit does not matter.
        if !isEncapsulated {
            let address = Address(of: body)
            if checksum == sum || habits.habit(of: address.talker) == nil { habits.noteChecksum(from: address) }
            if !held.isEmpty { dropHeld { $0 == address.talker } }
        }
        guard checksum == sum else { return reject(emit) }
        counts.sentences &+= 1
        emitBody(.checked, emit)
    }

    private mutating func endWithoutChecksum(_ emit: (Body, Integrity) -> Void) {
        guard hasAddress, !isEncapsulated else { return reject(emit) }
        let address = Address(of: body)
        switch habits.noteNoChecksum(from: address) {
        case .present:
            reject(because: .noChecksum, emit)
        case .absent:
            counts.sentences &+= 1
            emitBody(.unchecked, emit)
        case nil:
            if held.count == Self.mostHeld { dropHeld { _ in true } }
            held.append(Array(body[..<length]))
            release(address.talker, ifAtLeast: Self.proofOfNoChecksums, emit)
        }
    }

    private mutating func release(_ talker: Talker, ifAtLeast needed: Int, _ emit: (Body, Integrity) -> Void) {
        // In a stream with no checksum at all, the talkers may be one receiver's, whose order must be kept.
        let matches = { [isAlone = habits.hasChecksums] in !isAlone || Talker(of: $0) == talker }
        let sentences = held.filter(matches)
        guard sentences.count >= needed else { return }
        for sentence in sentences { habits.trustWithoutChecksums(Talker(of: sentence)) }
        held.removeAll(where: matches)
        counts.sentences &+= sentences.count
        for sentence in sentences { sentence.withUnsafeBufferPointer { emit($0, .unchecked) } }
    }

    private mutating func dropHeld(where matches: (Talker) -> Bool) {
        let before = held.count
        held.removeAll { matches(Talker(of: $0)) }
        counts.corruptSentences &+= before - held.count
    }

    private mutating func reject(because cause: NoFixCause = .damaged, _ emit: (Body, Integrity) -> Void) {
        guard hasAddress else {
            counts.discardedBytes &+= length + 1
            return
        }
        counts.corruptSentences &+= 1
        emitBody(.refused(cause), emit)
    }

    private func emitBody(_ integrity: Integrity, _ emit: (Body, Integrity) -> Void) {
        if !isEncapsulated { body.withUnsafeBufferPointer { emit(Body(rebasing: $0[..<length]), integrity) } }
    }
}
