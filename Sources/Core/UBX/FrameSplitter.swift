import Glibc
import LocationSupport

/// Splits a stream into intact UBX frames and the bytes between them, however it is cut into reads.
///
/// A damaged length promises a frame that ends far ahead. The splitter does not wait for that end: it gives the frame
/// up as soon as an intact frame or sentence has come inside it. So the damage costs that frame, and delays nothing.
struct FrameSplitter {
    typealias Bytes = UnsafeBufferPointer<UInt8>

    enum Piece {
        case other(Bytes)
        /// The code is the class and the id.
        case frame(code: UInt16, payload: Bytes)
        case damagedFrame(code: UInt16)
    }

    private enum Candidate {
        case none, unfinished, damaged
        case intact(end: Int)
    }

    /// The longest message, RXM-RAWX with 255 signals, has 8,176 bytes.
    static let longestPayload = 8192
    private static let headerBytes = 6
    private static let checksumBytes = 2
    private static let sync: (UInt8, UInt8) = (0xB5, 0x62)

    /// The start of a frame whose end has not come.
    private var pending: [UInt8] = []

    var isHolding: Bool { !pending.isEmpty }

    mutating func consume(_ bytes: Bytes, emit: (Piece) -> Void) {
        guard isHolding else {
            let used = Self.split(bytes, searched: 0, isFinal: false, emit)
            if used < bytes.count { pending.append(contentsOf: bytes[used...]) }
            return
        }
        let searched = pending.count
        pending.append(contentsOf: bytes)
        pending.removeFirst(
            pending.withUnsafeBufferPointer { Self.split($0, searched: searched, isFinal: false, emit) })
    }

    /// The stream has ended, so the frame that is held will not be finished.
    mutating func finish(emit: (Piece) -> Void) {
        _ = pending.withUnsafeBufferPointer { Self.split($0, searched: $0.count, isFinal: true, emit) }
        pending.removeAll(keepingCapacity: true)
    }

    /// Returns how many bytes it has passed on. The first `searched` are known to hold nothing that is intact.
    private static func split(_ bytes: Bytes, searched: Int, isFinal: Bool, _ emit: (Piece) -> Void) -> Int {
        var (passed, next) = (0, 0)
        // Where something intact is known to start, which spares a search for each unfinished frame before it.
        var intactStart = 0
        func pass(upTo end: Int) {
            if end > passed { emit(.other(Bytes(rebasing: bytes[passed..<end]))) }
            passed = end
        }
        while let start = find(sync.0, in: bytes, from: next) {
            next = start + 1
            switch candidate(in: bytes, at: start) {
            case .none:
                continue
            case .intact(let end):
                pass(upTo: start)
                let payload = Bytes(rebasing: bytes[start + headerBytes..<end - checksumBytes])
                emit(.frame(code: code(in: bytes, at: start), payload: payload))
                (passed, next) = (end, end)
                continue
            case .unfinished where !isFinal && intactStart <= start:
                guard let found = startOfIntact(in: bytes, after: start, endingAfter: searched) else {
                    pass(upTo: start)
                    return start
                }
                intactStart = found
            case .unfinished, .damaged:
                break
            }
            pass(upTo: start)
            if bytes.count - start >= headerBytes { emit(.damagedFrame(code: code(in: bytes, at: start))) }
        }
        pass(upTo: bytes.count)
        return bytes.count
    }

    private static func candidate(in bytes: Bytes, at start: Int, endingAfter searched: Int = 0) -> Candidate {
        guard start + 1 == bytes.count || bytes[start + 1] == sync.1 else { return .none }
        guard start + headerBytes <= bytes.count else { return .unfinished }
        let length = Int(bytes[start + 4]) | Int(bytes[start + 5]) << 8
        let end = start + headerBytes + length + checksumBytes
        guard length <= longestPayload, end > searched else { return .damaged }
        guard end <= bytes.count else { return .unfinished }
        let isIntact = checksum(Bytes(rebasing: bytes[start + 2..<end - 2])) == (bytes[end - 2], bytes[end - 1])
        return isIntact ? .intact(end: end) : .damaged
    }

    private static func startOfIntact(in bytes: Bytes, after outer: Int, endingAfter searched: Int) -> Int? {
        var next = outer + 1
        while let start = find(sync.0, in: bytes, from: next) {
            if case .intact = candidate(in: bytes, at: start, endingAfter: searched) { return start }
            next = start + 1
        }
        next = max(outer, searched - checksumBytes)
        while let star = find(UInt8(ascii: "*"), in: bytes, from: next), star + checksumBytes < bytes.count {
            if let start = startOfSentence(in: bytes, after: outer, star: star) { return start }
            next = star + 1
        }
        return nil
    }

    /// Nil unless an NMEA sentence with the right checksum ends in this `*`.
    private static func startOfSentence(in bytes: Bytes, after outer: Int, star: Int) -> Int? {
        let shortestBody = "GPHDT,".utf8.count
        guard
            let start = bytes[outer..<star].lastIndex(where: {
                $0 == UInt8(ascii: "$") || $0 == UInt8(ascii: "*") || !(0x20..<0x7F).contains($0)
            }), bytes[start] == UInt8(ascii: "$"), star - start > shortestBody
        else { return nil }
        guard let high = bytes[star + 1].hexDigit, let low = bytes[star + 2].hexDigit else { return nil }
        return high << 4 | low == bytes[start + 1..<star].reduce(0, ^) ? start : nil
    }

    private static func code(in bytes: Bytes, at start: Int) -> UInt16 {
        UInt16(bytes[start + 2]) << 8 | UInt16(bytes[start + 3])
    }

    private static func find(_ byte: UInt8, in bytes: Bytes, from start: Int) -> Int? {
        guard start < bytes.count, let base = bytes.baseAddress else { return nil }
        return memchr(base + start, Int32(byte), bytes.count - start).map {
            UnsafeRawPointer($0) - UnsafeRawPointer(base)
        }
    }

    /// The sum of the bytes, and the sum of that sum after each byte. It takes sixteen bytes at a time, because a
    /// stream of false headers makes it read each byte many times.
    static func checksum(_ bytes: Bytes) -> (UInt8, UInt8) {
        typealias Block = SIMD16<UInt8>
        let whole = bytes.count - bytes.count % Block.scalarCount
        var (sums, sumsOfSums) = (Block.zero, Block.zero)
        for offset in stride(from: 0, to: whole, by: Block.scalarCount) {
            sums &+= UnsafeRawBufferPointer(bytes).loadUnaligned(fromByteOffset: offset, as: Block.self)
            sumsOfSums &+= sums
        }
        // A byte counts sixteen times for its own block and each later one, less its place in the block.
        let places = Block(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15)
        var (first, second) = (sums.wrappedSum(), (sumsOfSums &* 16 &- sums &* places).wrappedSum())
        for byte in bytes[whole...] {
            first &+= byte
            second &+= first
        }
        return (first, second)
    }
}
