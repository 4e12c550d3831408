import LocationModel
import LocationSupport

/// Builds one JSON line. `JSONEncoder` takes longer for one location than the daemon may spend on an epoch.
///
/// A nil or non-finite value leaves its member out, as the protocol asks.
package struct JSONWriter {
    package private(set) var bytes: [UInt8] = []

    /// One object and a line feed.
    package static func line(_ members: (inout JSONWriter) -> Void) -> [UInt8] {
        var writer = JSONWriter()
        writer.bytes.reserveCapacity(448)
        writer.object(members)
        writer.put("\n")
        return writer.bytes
    }

    /// Adds members to the end of a line that `line` made.
    static func line(extending line: [UInt8], _ members: (inout JSONWriter) -> Void) -> [UInt8] {
        var writer = JSONWriter(bytes: line.dropLast("}\n".utf8.count))
        members(&writer)
        return writer.bytes + "}\n".utf8
    }

    package mutating func object(_ members: (inout JSONWriter) -> Void) {
        put("{")
        members(&self)
        put("}")
    }

    package mutating func array<Element>(
        _ elements: some Sequence<Element>, stoppingAt size: Int = .max,
        _ write: (inout JSONWriter, Element) -> Void
    ) {
        put("[")
        for element in elements where bytes.count < size {
            if bytes.last != UInt8(ascii: "[") { put(",") }
            write(&self, element)
        }
        put("]")
    }

    /// Starts a member, whose value must follow.
    package mutating func key(_ name: StaticString) {
        if bytes.last != UInt8(ascii: "{") { put(",") }
        put("\"")
        bytes.append(contentsOf: UnsafeBufferPointer(start: name.utf8Start, count: name.utf8CodeUnitCount))
        put("\"")
        put(":")
    }

    package mutating func member(_ name: StaticString, object members: (inout JSONWriter) -> Void) {
        key(name)
        object(members)
    }

    package mutating func member(_ name: StaticString, _ value: String?) {
        guard let value else { return }
        key(name)
        string(value)
    }

    /// For formats in which null and absent differ.
    package mutating func member(_ name: StaticString, orNull value: String?) {
        key(name)
        if let value { string(value) } else { bytes.append(contentsOf: "null".utf8) }
    }

    package mutating func member(_ name: StaticString, _ value: Bool?) {
        guard let value else { return }
        key(name)
        bytes.append(contentsOf: (value ? "true" : "false").utf8)
    }

    package mutating func member(_ name: StaticString, _ value: Int?) { member(name, value.map { Int64($0) }) }

    package mutating func member(_ name: StaticString, _ value: Int64?) {
        guard let value else { return }
        key(name)
        if value < 0 { put("-") }
        digits(value.magnitude, decimals: 0)
    }

    package mutating func member(_ name: StaticString, _ value: Timestamp?) {
        guard let value else { return }
        key(name)
        put("\"")
        value.write(to: &bytes)
        put("\"")
    }

    /// Without `decimals` the number reads back exactly.
    package mutating func member(_ name: StaticString, _ value: Double?, decimals: Int? = nil) {
        guard let value, value.isFinite else { return }
        key(name)
        number(value, decimals: decimals)
    }

    /// A direction, which after rounding must not read 360.
    package mutating func member(_ name: StaticString, direction: Double?, decimals: Int) {
        let scale = Self.scale(decimals)
        member(name, direction.map { (($0 * scale).rounded() / scale).compassDegrees }, decimals: decimals)
    }

    package mutating func number(_ value: Double, decimals: Int? = nil) {
        guard var decimals, var scaled = UInt64(exactly: (abs(value) * Self.scale(decimals)).rounded()) else {
            let text = value.description
            bytes.append(contentsOf: text.utf8.dropLast(text.hasSuffix(".0") ? 2 : 0))
            return
        }
        while decimals > 0, scaled % 10 == 0 {
            scaled /= 10
            decimals -= 1
        }
        if value < 0, scaled > 0 { put("-") }
        digits(scaled, decimals: decimals)
    }

    package mutating func string(_ value: String) {
        put("\"")
        for byte in value.utf8 {
            switch byte {
            case UInt8(ascii: "\""), UInt8(ascii: "\\"):
                put("\\")
                bytes.append(byte)
            case 0..<0x20, 0x7F:
                bytes.append(contentsOf: ((byte < 16 ? "\\u000" : "\\u00") + String(byte, radix: 16)).utf8)
            default:
                bytes.append(byte)
            }
        }
        put("\"")
    }

    private static func scale(_ decimals: Int) -> Double { (0..<decimals).reduce(1) { scale, _ in scale * 10 } }

    private mutating func put(_ character: Unicode.Scalar) { bytes.append(UInt8(truncatingIfNeeded: character.value)) }

    private mutating func digits(_ value: UInt64, decimals: Int) {
        withUnsafeTemporaryAllocation(of: UInt8.self, capacity: 48) { text in
            var start = text.count
            var rest = value
            var written = 0
            repeat {
                if written == decimals, written > 0 {
                    start -= 1
                    text[start] = UInt8(ascii: ".")
                }
                start -= 1
                text[start] = UInt8(truncatingIfNeeded: 48 + rest % 10)
                rest /= 10
                written += 1
            } while rest > 0 || written <= decimals
            bytes.append(contentsOf: UnsafeBufferPointer(rebasing: text[start...]))
        }
    }
}
