/// Finds the RTCM 3 frames in a stream: 0xD3, six zero bits, ten bits of length, the message, and a CRC-24Q.
///
/// Whatever else is in the stream is dropped. It holds at most one frame's bytes between calls.
package struct RTCMFramer {
    package static let longestFrameInBytes = 1029

    private static let preamble: UInt8 = 0xD3
    private static let envelopeBytes = 6
    private static let remainders: [UInt32] = (0..<256).map { (byte: UInt32) -> UInt32 in
        (0..<8).reduce(byte << 16) { (sum: UInt32, _: Int) -> UInt32 in
            sum & 0x80_0000 == 0 ? sum << 1 : (sum << 1) ^ 0x186_4CFB
        }
    }

    private var pending: [UInt8] = []

    package init() {}

    package mutating func frames(in bytes: some Sequence<UInt8>) -> [[UInt8]] {
        pending.append(contentsOf: bytes)
        var (found, start) = ([[UInt8]](), 0)
        while pending.count - start >= Self.envelopeBytes {
            guard pending[start] == Self.preamble, pending[start + 1] < 4 else {
                start += 1
                continue
            }
            let end = start + Self.envelopeBytes + Int(pending[start + 1]) << 8 + Int(pending[start + 2])
            guard end <= pending.count else { break }
            // A frame with its own CRC leaves no remainder.
            if Self.checksum(of: pending[start..<end]) == 0 {
                found.append(Array(pending[start..<end]))
                start = end
            } else {
                start += 1
            }
        }
        pending.removeFirst(start)
        return found
    }

    package static func checksum(of bytes: ArraySlice<UInt8>) -> UInt32 {
        let remainders = remainders
        return bytes.reduce(0) { (sum: UInt32, byte: UInt8) -> UInt32 in
            ((sum << 8) & 0xFF_FFFF) ^ remainders[Int(UInt8(truncatingIfNeeded: sum >> 16) ^ byte)]
        }
    }
}
