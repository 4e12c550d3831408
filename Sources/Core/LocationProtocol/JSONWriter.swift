import LocationModel
import LocationSupport

/// Builds one JSON line. `JSONEncoder` takes longer for one location than the daemon may spend on an epoch.
///
/// A nil or non-finite value leaves its member out, as the protocol asks.
package struct JSONWriter {
    /// Filled up to `count`. Appending to an array would check its ownership and its capacity for each byte.
    private var storage: [UInt8]
    private var count: Int

    /// Enough for a location.
    private static let usualBytes = 448
    /// The largest `UInt64` has 20 digits.
    private static let mostDigits = 20

    /// One object and a line feed.
    package static func line(_ members: (inout JSONWriter) -> Void) -> [UInt8] {
        // `Array(repeating:count:)` would look up its type's metadata for each line.
        var writer = JSONWriter(storage: [], count: 0)
        writer.grow(by: usualBytes)
        writer.put("{")
        members(&writer)
        return writer.finishLine()
    }

    /// Adds members to the end of a line that `line` made.
    static func line(extending line: [UInt8], _ members: (inout JSONWriter) -> Void) -> [UInt8] {
        var writer = JSONWriter(storage: line, count: max(line.count - "}\n".utf8.count, 0))
        members(&writer)
        return writer.finishLine()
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
        for element in elements where count < size {
            if !endsIn("[") { put(",") }
            write(&self, element)
        }
        put("]")
    }

    /// Starts a member, whose value must follow.
    package mutating func key(_ name: StaticString) {
        let (name, isFirst) = (UnsafeBufferPointer(start: name.utf8Start, count: name.utf8CodeUnitCount), endsIn("{"))
        write(atMost: name.count + #","":"#.utf8.count) { pen in
            if !isFirst { pen.put(",") }
            pen.put("\"")
            pen.put(name)
            pen.put("\"")
            pen.put(":")
        }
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
        if let value { string(value) } else { put(text: "null") }
    }

    package mutating func member(_ name: StaticString, _ value: Bool?) {
        guard let value else { return }
        key(name)
        put(text: value ? "true" : "false")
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
        write(atMost: Timestamp.writtenBytes + 2) { pen in
            pen.put("\"")
            value.write(to: pen.take(Timestamp.writtenBytes))
            pen.put("\"")
        }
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
        let size = (abs(value) * Self.scale(decimals ?? 0)).rounded()
        guard var decimals, size < 0x1p64 else { return exactNumber(value) }
        var scaled = UInt64(size)
        while decimals > 0, scaled % 10 == 0 {
            scaled /= 10
            decimals -= 1
        }
        if value < 0, scaled > 0 { put("-") }
        digits(scaled, decimals: decimals)
    }

    package mutating func string(_ value: String) {
        var value = value
        value.withUTF8 { text in
            guard !text.contains(where: Self.needsEscape) else { return escapedString(text) }
            write(atMost: text.count + 2) { pen in
                pen.put("\"")
                pen.put(text)
                pen.put("\"")
            }
        }
    }

    private static func scale(_ decimals: Int) -> Double { (0..<decimals).reduce(1) { scale, _ in scale * 10 } }

    private static func needsEscape(_ byte: UInt8) -> Bool {
        byte < 0x20 || byte == 0x7F || byte == UInt8(ascii: "\"") || byte == UInt8(ascii: "\\")
    }

    @inline(never)
    private mutating func escapedString(_ text: UnsafeBufferPointer<UInt8>) {
        put("\"")
        for byte in text {
            if byte < 0x20 || byte == 0x7F {
                put(text: (byte < 16 ? "\\u000" : "\\u00") + String(byte, radix: 16))
            } else {
                if Self.needsEscape(byte) { put("\\") }
                put(Unicode.Scalar(byte))
            }
        }
        put("\"")
    }

    @inline(never)
    private mutating func exactNumber(_ value: Double) {
        let text = value.description
        put(text: text)
        if text.hasSuffix(".0") { count -= 2 }
    }

    private mutating func digits(_ value: UInt64, decimals: Int) {
        var (length, limit): (Int, UInt64) = (1, 10)
        while length < Self.mostDigits, value >= limit { (length, limit) = (length + 1, limit &* 10) }
        length = decimals > 0 ? max(length, decimals + 1) + 1 : length
        let point = decimals > 0 ? length - 1 - decimals : -1
        write(atMost: length) { pen in
            let text = pen.take(length)
            var rest = value
            for index in text.indices.reversed() {
                text[index] = index == point ? UInt8(ascii: ".") : UInt8(truncatingIfNeeded: 48 &+ rest % 10)
                if index != point { rest /= 10 }
            }
        }
    }

    private func endsIn(_ character: Unicode.Scalar) -> Bool {
        count > 0 && UInt32(storage[count - 1]) == character.value
    }

    @inline(never)
    private mutating func put(_ character: Unicode.Scalar) { write(atMost: 1) { $0.put(character) } }

    private mutating func put(text: String) {
        var text = text
        text.withUTF8 { bytes in write(atMost: bytes.count) { $0.put(bytes) } }
    }

    @inline(__always)
    private mutating func write(atMost room: Int, _ body: (inout Pen) -> Void) {
        if storage.count - count < room { grow(by: room) }
        count = storage.withUnsafeMutableBufferPointer { [count] buffer in
            var pen = Pen(buffer: buffer, position: count)
            body(&pen)
            return pen.position
        }
    }

    @inline(never)
    private mutating func grow(by room: Int) { storage += repeatElement(0, count: room + storage.count / 4) }

    private mutating func finishLine() -> [UInt8] {
        put("}")
        put("\n")
        storage.removeLast(storage.count - count)
        return storage
    }
}

/// Writes into a buffer, and traps at its end.
private struct Pen {
    let buffer: UnsafeMutableBufferPointer<UInt8>
    var position: Int

    /// The next bytes, for the caller to fill.
    mutating func take(_ count: Int) -> UnsafeMutableBufferPointer<UInt8> {
        precondition(count <= buffer.count &- position)
        defer { position &+= count }
        return UnsafeMutableBufferPointer(start: buffer.baseAddress?.advanced(by: position), count: count)
    }

    mutating func put(_ character: Unicode.Scalar) { take(1)[0] = UInt8(truncatingIfNeeded: character.value) }

    mutating func put(_ bytes: UnsafeBufferPointer<UInt8>) {
        UnsafeMutableRawBufferPointer(take(bytes.count)).copyMemory(from: UnsafeRawBufferPointer(bytes))
    }
}
