import LocationModel
import LocationSupport
import Positioning

/// Walks through a sentence's fields. An empty, missing or malformed field reads as nil.
struct FieldReader {
    typealias Field = Slice<UnsafeBufferPointer<UInt8>>

    private let body: UnsafeBufferPointer<UInt8>
    private var cursor: Int

    init(_ body: UnsafeBufferPointer<UInt8>, from cursor: Int) {
        self.body = body
        self.cursor = cursor
    }

    var remaining: Int { cursor > body.count ? 0 : body[cursor...].count { $0 == UInt8(ascii: ",") } + 1 }

    mutating func field() -> Field {
        guard cursor <= body.count else { return body[0..<0] }
        var (start, end) = (cursor, cursor)
        while end < body.count, body[end] != UInt8(ascii: ",") { end &+= 1 }
        cursor = end &+ 1
        while start < end, body[start] == 0x20 { start &+= 1 }
        while start < end, body[end &- 1] == 0x20 { end &-= 1 }
        return body[start..<end]
    }

    mutating func skip(_ count: Int = 1) {
        for _ in 0..<count {
            while cursor < body.count, body[cursor] != UInt8(ascii: ",") { cursor &+= 1 }
            cursor &+= 1
        }
    }

    /// In upper case.
    mutating func letter() -> Unicode.Scalar? { field().first.map { Unicode.Scalar($0 >= 0x61 ? $0 - 0x20 : $0) } }

    mutating func number() -> Double? { Self.number(field()) }

    mutating func number(in range: ClosedRange<Double>) -> Double? {
        number().flatMap { range.contains($0) ? $0 : nil }
    }

    mutating func estimate() -> Double? { number(in: Plausible.errorEstimate) }

    mutating func integer() -> Int? { number(in: 0...1e6).flatMap { Int(exactly: $0) } }

    mutating func direction() -> Double? { number(in: -180...360)?.compassDegrees }

    /// A value and its `E` or `W`, east positive.
    mutating func eastward() -> Double? {
        let (value, side) = (number(in: 0...180), letter())
        return side == "E" || value == 0 ? value : side == "W" ? value.map { -$0 } : nil
    }

    /// A value and its unit, in metres.
    mutating func height() -> Double? {
        let (value, unit) = (number(in: Plausible.altitudeInMeters), letter())
        return unit == "F" ? value.map { $0 * 0.3048 } : value
    }

    /// Milliseconds since midnight. In a leap second they are 86,400,000 or more.
    mutating func timeOfDay() -> Int? {
        let text = field()
        guard (text.firstIndex(of: UInt8(ascii: ".")) ?? text.endIndex) - text.startIndex == 6,
            let value = Self.number(text), value >= 0
        else { return nil }
        let whole = Int(value)
        let (hour, minute, second) = (whole / 10_000, whole / 100 % 100, whole % 100)
        guard hour < 24, minute < 60, second < 60 || whole == 235_960 else { return nil }
        return ((hour * 60 + minute) * 60 + second) * 1000 + min(Int(((value - Double(whole)) * 1000).rounded()), 999)
    }

    /// `ddmmyy`, in the years from 1980, when GPS began, to 2079.
    mutating func date() -> Timestamp? {
        let text = field()
        guard text.count == 6, let value = Self.number(text).flatMap({ Int(exactly: $0) }) else { return nil }
        return Timestamp(
            year: value % 100 + (value % 100 < 80 ? 2000 : 1900), month: value / 100 % 100, day: value / 10_000)
    }

    /// Four fields, and how many decimals the latitude had.
    mutating func position() -> (coordinate: Coordinate, decimals: Int)? {
        let (latitudeText, northOrSouth, longitudeText, eastOrWest) = (field(), letter(), field(), letter())
        guard let latitude = Self.degrees(latitudeText), let longitude = Self.degrees(longitudeText),
            northOrSouth == "N" || northOrSouth == "S", eastOrWest == "E" || eastOrWest == "W"
        else { return nil }
        let coordinate = Coordinate(
            latitude: northOrSouth == "S" ? -latitude : latitude, longitude: eastOrWest == "W" ? -longitude : longitude)
        let decimals = latitudeText.firstIndex(of: UInt8(ascii: ".")).map { latitudeText.endIndex - $0 - 1 }
        return coordinate.isValid ? (coordinate, decimals ?? 0) : nil
    }

    private static func degrees(_ text: Field) -> Double? {
        guard let value = number(text), value >= 0 else { return nil }
        let whole = (value / 100).rounded(.down)
        let minutes = value - whole * 100
        // Exactly 60 is how some firmware rounds 59.99999 up.
        return minutes <= 60 ? whole + minutes / 60 : nil
    }

    /// Plain decimals only: `strtod` would also take `inf`, `nan`, exponents and hexadecimal.
    private static func number(_ text: Field) -> Double? {
        var (value, divisor) = (0.0, 1.0)
        var (hasDigit, isFraction) = (false, false)
        let sign = text.first
        for byte in sign == UInt8(ascii: "-") || sign == UInt8(ascii: "+") ? text.dropFirst() : text {
            if byte == UInt8(ascii: "."), !isFraction {
                isFraction = true
            } else if byte &- 0x30 < 10 {
                hasDigit = true
                if isFraction, divisor >= 1e15 { continue }
                value = value * 10 + Double(byte &- 0x30)
                if isFraction { divisor *= 10 }
            } else {
                return nil
            }
        }
        guard hasDigit, value.isFinite else { return nil }
        return (sign == UInt8(ascii: "-") ? -value : value) / divisor
    }
}
