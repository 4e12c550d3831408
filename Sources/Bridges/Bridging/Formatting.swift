import LocationModel
import LocationProtocol
import LocationSupport

extension Double {
    /// With exactly these decimals, and zeros in front up to `digits` before the point.
    func write(decimals: Int, digits: Int = 1, to bytes: inout [UInt8]) {
        guard var rest = UInt64(exactly: (abs(self) * Self.scale(decimals)).rounded()) else { return }
        if self < 0, rest > 0 { bytes.append(UInt8(ascii: "-")) }
        var (start, count) = (bytes.count, 0)
        while rest > 0 || count < digits + decimals {
            if count == decimals, count > 0 { bytes.append(UInt8(ascii: ".")) }
            bytes.append(0x30 + UInt8(rest % 10))
            (rest, count) = (rest / 10, count + 1)
        }
        var end = bytes.count - 1
        while start < end {
            bytes.swapAt(start, end)
            (start, end) = (start + 1, end - 1)
        }
    }

    package func written(decimals: Int) -> String {
        var bytes: [UInt8] = []
        bytes.reserveCapacity(24)
        write(decimals: decimals, to: &bytes)
        return String(decoding: bytes, as: UTF8.self)
    }

    func rounded(decimals: Int) -> Double { (self * Self.scale(decimals)).rounded() / Self.scale(decimals) }

    /// A direction to a tenth of a degree, which must not read 360.
    var roundedDirection: Double { rounded(decimals: 1).compassDegrees }

    private static func scale(_ decimals: Int) -> Double { (0..<decimals).reduce(1) { scale, _ in scale * 10 } }

    var knots: Double { self * 3600 / 1852 }
    var kilometersPerHour: Double { self * 3.6 }
}

extension UInt8 {
    func writeHexadecimal(to bytes: inout [UInt8]) {
        for digit in [self >> 4, self & 15] { bytes.append(digit + (digit < 10 ? 0x30 : 0x37)) }
    }
}

extension String {
    /// Each byte other than a letter, a digit or one of `kept` becomes `mark` and two hexadecimal digits.
    package func escaped(with mark: String, keeping kept: String) -> String {
        var bytes: [UInt8] = []
        for byte in utf8 {
            if byte &- 0x30 < 10 || (byte | 0x20) &- 0x61 < 26 || kept.utf8.contains(byte) {
                bytes.append(byte)
            } else {
                bytes += mark.utf8
                byte.writeHexadecimal(to: &bytes)
            }
        }
        return String(decoding: bytes, as: UTF8.self)
    }

    /// Fit for a level of a topic, an id in Home Assistant and a file's name. No two texts give the same.
    package var slug: String { escaped(with: "_", keeping: "-") }
}

extension Timestamp {
    var unixSeconds: Int64 { Int64(secondsSince1970.rounded(.down)) }
}

extension JSONWriter {
    /// One object, with no line feed.
    static func payload(_ members: (inout JSONWriter) -> Void) -> [UInt8] { line(members).dropLast() }
}
