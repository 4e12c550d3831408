import LocationModel
import LocationSupport
import Positioning

/// Walks through a sentence's fields. An empty, missing or malformed field reads as nil.
struct FieldReader {
    typealias Field = Slice<UnsafeBufferPointer<UInt8>>

    private static let shortTimeReachInMilliseconds = 60_000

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

    /// In upper case. A word is no letter, because "Data invalid" or "N/A" would be misread.
    mutating func letter() -> Unicode.Scalar? { Self.letter(field()) }

    static func letter(_ text: Field) -> Unicode.Scalar? {
        text.count == 1 ? text.first.map { Unicode.Scalar($0 >= 0x61 ? $0 - 0x20 : $0) } : nil
    }

    /// The letter, also where it is spelled out as one of `words`, which are in upper case.
    static func letter(_ text: Field, orOneOf words: @autoclosure () -> [String]) -> Unicode.Scalar? {
        guard text.count > 1 else { return letter(text) }
        return words().first { $0.utf8.elementsEqual(text.lazy.map { $0 & ~0x20 }) }?.unicodeScalars.first
    }

    mutating func number() -> Double? { Self.number(field()) }

    mutating func number(in range: ClosedRange<Double>) -> Double? {
        number().flatMap { range.contains($0) ? $0 : nil }
    }

    mutating func estimate() -> Double? { number(in: Plausible.errorEstimate) }

    mutating func integer() -> Int? { number(in: 0...1e6).flatMap(Self.whole) }

    mutating func direction() -> Double? { number(in: -180...360)?.compassDegrees }

    /// A value and its `E` or `W`, east positive.
    mutating func eastward() -> Double? {
        let (value, side) = (number(in: 0...180), letter())
        return side == "E" || value == 0 ? value : side == "W" ? value.map { -$0 } : nil
    }

    /// A value and its unit, in metres.
    mutating func height() -> Double? {
        let (value, unit) = (number(in: Plausible.altitudeInMeters), field().first)
        return unit == UInt8(ascii: "F") || unit == UInt8(ascii: "f") ? value.map { $0 * 0.3048 } : value
    }

    /// Milliseconds since midnight. In a leap second they are 86,400,000 or more.
    ///
    /// Some senders print the time as a number, without leading zeros. Fewer than five digits and no decimals might
    /// also be hours and minutes, so they count only just after `last`, the stream's last time.
    mutating func timeOfDay(after last: Int? = nil) -> Int? {
        let text = field()
        let digits = Self.wholeDigits(text)
        guard (1...6).contains(digits), text[text.startIndex] &- 0x30 < 10, let value = Self.number(text) else {
            return nil
        }
        let whole = Int(value)
        let (hour, minute, second) = (whole / 10_000, whole / 100 % 100, whole % 100)
        guard hour < 24, minute < 60, second < 60 || whole == 235_960 else { return nil }
        let fraction = min(Int(((value - Double(whole)) * 1000).rounded()), 999)
        let time = ((hour * 60 + minute) * 60 + second) * 1000 + fraction
        guard digits < 5, digits == text.count else { return time }
        return last.flatMap {
            (0...Self.shortTimeReachInMilliseconds).contains(millisecondsApart($0, time)) ? time : nil
        }
    }

    /// `ddmmyy` or `dmmyy`, in the years from 1980, when GPS began, to 2079.
    mutating func date() -> Timestamp? {
        let text = field()
        guard text.count == 5 || text.count == 6, let value = Self.number(text).flatMap(Self.whole) else {
            return nil
        }
        return Timestamp(
            year: value % 100 + (value % 100 < 80 ? 2000 : 1900), month: value / 100 % 100, day: value / 10_000)
    }

    /// Four fields, and how many decimals the latitude had. `isGiven` tells an unreadable position from an empty one.
    mutating func position(isGiven: inout Bool) -> (coordinate: Coordinate, decimals: Int)? {
        let (latitudeText, northOrSouth, longitudeText, eastOrWest) = (field(), field(), field(), field())
        isGiven = !latitudeText.isEmpty || !longitudeText.isEmpty
        guard
            let latitude = Self.angle(
                latitudeText, side: Self.letter(northOrSouth, orOneOf: ["NORTH", "SOUTH"]), of: ("N", "S")),
            let longitude = Self.angle(
                longitudeText, side: Self.letter(eastOrWest, orOneOf: ["EAST", "WEST"]), of: ("E", "W"))
        else { return nil }
        let coordinate = Coordinate(latitude: latitude, longitude: longitude)
        return coordinate.isValid ? (coordinate, max(latitudeText.count - Self.wholeDigits(latitudeText) - 1, 0)) : nil
    }

    /// For a value within the range of `Int`.
    private static func whole(_ value: Double) -> Int? { Double(Int(value)) == value ? Int(value) : nil }

    private static func wholeDigits(_ text: Field) -> Int {
        (text.firstIndex(of: UInt8(ascii: ".")) ?? text.endIndex) - text.startIndex
    }

    /// A minus stands for south or west beside `N` or `E`. Beside `S` or `W` it may repeat the letter or undo it, and
    /// before fewer than four digits it may be that of decimal degrees, so those forms are refused.
    private static func angle(
        _ text: Field, side: Unicode.Scalar?, of sides: (positive: Unicode.Scalar, negative: Unicode.Scalar)
    ) -> Double? {
        guard let value = number(text), let size = degrees(abs(value)) else { return nil }
        if value < 0 { return side == sides.positive && wholeDigits(text) > 4 ? -size : nil }
        return side == sides.positive ? size : side == sides.negative ? -size : nil
    }

    private static func degrees(_ value: Double) -> Double? {
        let whole = (value / 100).rounded(.down)
        let minutes = value - whole * 100
        // Exactly 60 is how some firmware rounds 59.99999 up.
        return minutes <= 60 ? whole + minutes / 60 : nil
    }

    /// Plain decimals only: `strtod` would also take `inf`, `nan`, exponents and hexadecimal.
    static func number(_ text: Field) -> Double? {
        let text = UnsafeBufferPointer(rebasing: text)
        guard let sign = text.first else { return nil }
        let start = sign == UInt8(ascii: "-") || sign == UInt8(ascii: "+") ? 1 : 0
        var (index, value, divisor) = (start, 0.0, 1.0)
        while index < text.count, text[index] &- 0x30 < 10 {
            value = value * 10 + Double(text[index] &- 0x30)
            index &+= 1
        }
        let points = index < text.count && text[index] == UInt8(ascii: ".") ? 1 : 0
        index &+= points
        while index < text.count, text[index] &- 0x30 < 10 {
            if divisor < 1e15 { (value, divisor) = (value * 10 + Double(text[index] &- 0x30), divisor * 10) }
            index &+= 1
        }
        guard index == text.count, text.count > start &+ points, value.isFinite else { return nil }
        return (sign == UInt8(ascii: "-") ? -value : value) / divisor
    }
}
