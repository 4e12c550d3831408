/// A moment in UTC, to the millisecond.
public struct Timestamp: Sendable, Hashable, Comparable {
    /// Milliseconds since 1970, within the years 1 to 9999.
    public let milliseconds: Int64

    @usableFromInline package static let millisecondsPerDay: Int64 = 86_400_000
    @inlinable package static var writtenBytes: Int { 24 }
    private static let earliest: Int64 = -62_135_596_800_000
    private static let latest: Int64 = 253_402_300_799_999

    /// A moment outside the years 1 to 9999 is moved to the nearest one inside.
    public init(milliseconds: Int64) { self.milliseconds = min(max(milliseconds, Self.earliest), Self.latest) }

    public var secondsSince1970: Double { Double(milliseconds) / 1000 }

    public static func < (left: Timestamp, right: Timestamp) -> Bool { left.milliseconds < right.milliseconds }

    /// The seconds from `start` to `end`.
    public static func - (end: Timestamp, start: Timestamp) -> Double {
        Double(end.milliseconds - start.milliseconds) / 1000
    }

    package static func + (start: Timestamp, seconds: Double) -> Timestamp {
        guard !seconds.isNaN else { return start }
        return Timestamp(milliseconds: start.milliseconds + Int64((min(max(seconds, -1e12), 1e12) * 1000).rounded()))
    }

    /// Midnight at the start of a day, or nil if the calendar has no such day.
    package init?(year: Int, month: Int, day: Int) {
        guard (1...9999).contains(year), (1...12).contains(month), (1...31).contains(day) else { return nil }
        // Years are counted from March, which puts the leap day last.
        let years = month > 2 ? year : year - 1
        let dayOfYear = (153 * ((month + 9) % 12) + 2) / 5 + day - 1
        let days = years * 365 + years / 4 - years / 100 + years / 400 + dayOfYear - 719_468
        self.init(milliseconds: Int64(days) * Self.millisecondsPerDay)
        guard day <= 28 || calendarDate.day == day else { return nil }
    }

    @usableFromInline package var millisecondOfDay: Int {
        Int((milliseconds - Self.earliest) % Self.millisecondsPerDay)
    }

    package var calendarDate: (year: Int, month: Int, day: Int) {
        let days = Int((milliseconds - Self.earliest) / Self.millisecondsPerDay) + 306
        let centuries = (4 * days + 3) / 146_097
        let dayOfCentury = days - 146_097 * centuries / 4
        let years = (4 * dayOfCentury + 3) / 1461
        let dayOfYear = dayOfCentury - 1461 * years / 4
        let monthsFromMarch = (5 * dayOfYear + 2) / 153
        return (
            centuries * 100 + years + monthsFromMarch / 10, (monthsFromMarch + 2) % 12 + 1,
            dayOfYear - (153 * monthsFromMarch + 2) / 5 + 1
        )
    }

    /// Fills `writtenBytes` with the RFC 3339 form. Every event has one, so this allocates nothing.
    package func write(to text: UnsafeMutableBufferPointer<UInt8>) {
        precondition(text.count >= Self.writtenBytes)
        func put(_ value: Int, at places: Range<Int>, then separator: Unicode.Scalar) {
            var rest = UInt32(truncatingIfNeeded: value)
            for index in places.reversed() {
                text[index] = UInt8(truncatingIfNeeded: 48 + rest % 10)
                rest /= 10
            }
            text[places.upperBound] = UInt8(ascii: separator)
        }
        let (year, month, day) = calendarDate
        let time = millisecondOfDay
        put(year, at: 0..<4, then: "-")
        put(month, at: 5..<7, then: "-")
        put(day, at: 8..<10, then: "T")
        put(time / 3_600_000, at: 11..<13, then: ":")
        put(time / 60_000 % 60, at: 14..<16, then: ":")
        put(time / 1000 % 60, at: 17..<19, then: ".")
        put(time % 1000, at: 20..<23, then: "Z")
    }
}

extension Timestamp: LosslessStringConvertible, Codable {
    /// RFC 3339, such as `2026-03-14T10:00:01.000Z`.
    public var description: String {
        var bytes = [UInt8](repeating: 0, count: Self.writtenBytes)
        bytes.withUnsafeMutableBufferPointer { write(to: $0) }
        return String(decoding: bytes, as: UTF8.self)
    }

    /// Reads RFC 3339. A time without an offset is UTC, and a leap second becomes 23:59:59.999.
    public init?(_ description: String) {
        var rest = description.utf8[...]
        func take(_ options: String) -> Bool {
            guard let next = rest.first, options.utf8.contains(next) else { return false }
            rest.removeFirst()
            return true
        }
        func number(_ digits: Int, below limit: Int) -> Int? {
            let field = rest.prefix(digits)
            guard field.count == digits, field.allSatisfy({ (48...57).contains($0) }) else { return nil }
            rest.removeFirst(digits)
            let value = field.reduce(0) { $0 * 10 + Int($1 - 48) }
            return value < limit ? value : nil
        }
        guard let year = number(4, below: 10_000), take("-"), let month = number(2, below: 13), take("-"),
            let day = number(2, below: 32), take("Tt "), let hour = number(2, below: 24), take(":"),
            let minute = number(2, below: 60), take(":"), let second = number(2, below: 61),
            let midnight = Timestamp(year: year, month: month, day: day)
        else { return nil }
        var inMinute = second * 1000
        if take(".,") {
            var weight = 100
            while let digit = number(1, below: 10) {
                inMinute += digit * weight
                weight /= 10
            }
        }
        var offset = 0
        let isWest = rest.first == UInt8(ascii: "-")
        if take("+-") {
            guard let hours = number(2, below: 24) else { return nil }
            _ = take(":")
            offset = (hours * 60 + (number(2, below: 60) ?? 0)) * (isWest ? -1 : 1)
        } else {
            _ = take("Zz")
        }
        guard rest.isEmpty else { return nil }
        let time = (hour * 60 + minute - offset) * 60_000 + min(inMinute, 59_999)
        self.init(milliseconds: midnight.milliseconds + Int64(time))
    }

    public init(from decoder: any Decoder) throws {
        let container = try decoder.singleValueContainer()
        guard let parsed = Timestamp(try container.decode(String.self)) else {
            throw DecodingError.dataCorruptedError(in: container, debugDescription: "not an RFC 3339 time")
        }
        self = parsed
    }

    public func encode(to encoder: any Encoder) throws {
        var container = encoder.singleValueContainer()
        try container.encode(description)
    }
}
