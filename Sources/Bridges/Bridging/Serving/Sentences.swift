import LocationModel

/// Sentences of NMEA 0183, written a field at a time. Only numbers and fixed letters can go into one.
struct Sentences {
    private static let longestInBytes = 82

    private(set) var bytes: [UInt8] = []

    init() { bytes.reserveCapacity(448) }

    /// `fields` starts with the address, such as GPGGA.
    mutating func add(_ fields: (inout Sentences) -> Void) {
        let start = bytes.count
        fields(&self)
        let checksum = bytes[(start + 1)...].reduce(0, ^)
        bytes[start] = UInt8(ascii: "$")
        bytes.append(UInt8(ascii: "*"))
        checksum.writeHexadecimal(to: &bytes)
        bytes.append(0x0D)
        bytes.append(0x0A)
    }

    /// The position gets as many decimals of a minute as there is room for. Six are 2 mm, and three are 2 m.
    mutating func addWithPosition(_ fields: (inout Sentences, _ decimals: Int) -> Void) {
        let start = bytes.count
        for decimals in (3...6).reversed() {
            bytes.removeLast(bytes.count - start)
            add { fields(&$0, decimals) }
            if bytes.count - start <= Self.longestInBytes { return }
        }
    }

    /// With commas in it, it is several fields.
    mutating func put(_ text: StaticString) {
        bytes.append(UInt8(ascii: ","))
        bytes.append(contentsOf: UnsafeBufferPointer(start: text.utf8Start, count: text.utf8CodeUnitCount))
    }

    mutating func put(_ value: Double?, decimals: Int = 0, digits: Int = 1) {
        bytes.append(UInt8(ascii: ","))
        value?.write(decimals: decimals, digits: digits, to: &bytes)
    }

    mutating func put(direction: Double?) { put(direction?.roundedDirection, decimals: 1) }

    mutating func put(variation degrees: Double?) {
        put(degrees.map(abs), decimals: 1)
        put(degrees.map { $0 < 0 ? "W" : "E" } ?? "")
    }

    mutating func put(_ point: Coordinate, decimals: Int) {
        func written(_ degrees: Double) -> Double {
            // The minutes are rounded first, or they could read 60.
            let minutes = (abs(degrees) * 60).rounded(decimals: decimals)
            return minutes + (minutes / 60).rounded(.down) * 40
        }
        put(written(point.latitude), decimals: decimals, digits: 4)
        put(point.latitude < 0 ? "S" : "N")
        put(written(point.longitude), decimals: decimals, digits: 5)
        put(point.longitude < 0 ? "W" : "E")
    }

    mutating func put(clock time: Timestamp) {
        let milliseconds = time.millisecondOfDay
        let hoursAndMinutes = milliseconds / 3_600_000 * 10_000 + milliseconds / 60_000 % 60 * 100
        put(
            Double(hoursAndMinutes) + Double(milliseconds % 60_000) / 1000, decimals: milliseconds % 10 == 0 ? 2 : 3,
            digits: 6)
    }

    mutating func put(date time: Timestamp) {
        let (year, month, day) = time.calendarDate
        put(Double(day * 10_000 + month * 100 + year % 100), digits: 6)
    }
}
