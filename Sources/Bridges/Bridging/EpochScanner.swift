import Glibc
import LocationModel

/// Reads the two lines that come with every epoch, as the daemon writes them: no spaces, and `type` first.
///
/// `JSONDecoder` takes half of the time that a bridge may add to a fix. It reads whatever this gives up on.
struct EpochScanner {
    private let bytes: UnsafeBufferPointer<UInt8>
    private var index = 0
    private var key = 0..<0
    private var hasFailed = false

    static func message(in line: [UInt8]) -> DaemonMessage? {
        line.withUnsafeBufferPointer { bytes in
            var scanner = EpochScanner(bytes: bytes)
            let message = scanner.message()
            return scanner.hasFailed || scanner.index != bytes.count ? nil : message
        }
    }

    private init(bytes: UnsafeBufferPointer<UInt8>) { self.bytes = bytes }

    private mutating func message() -> DaemonMessage? {
        if take(#"{"type":"location""#) { return location().map(DaemonMessage.location) }
        guard take(#"{"type":"satellites","satellites":["#) else { return nil }
        var satellites: [Satellite] = []
        while take("{") || take(",{") { satellites.append(satellite()) }
        return take("]}") ? .satellites(satellites) : nil
    }

    private mutating func location() -> Location? {
        guard take(#","timestamp":"#), let time = Timestamp(text()), take(#","latitude":"#) else { return nil }
        let latitude = number()
        guard take(#","longitude":"#) else { return nil }
        var fix = Location(timestamp: time, coordinate: Coordinate(latitude: latitude, longitude: number()))
        while nextMember() {
            switch true {
            case isKey("horizontalAccuracy"): fix.horizontalAccuracy = number()
            case isKey("altitude"): fix.altitude = number()
            case isKey("ellipsoidalAltitude"): fix.ellipsoidalAltitude = number()
            case isKey("verticalAccuracy"): fix.verticalAccuracy = number()
            case isKey("speed"): fix.speed = number()
            case isKey("speedAccuracy"): fix.speedAccuracy = number()
            case isKey("course"): fix.course = number()
            case isKey("courseAccuracy"): fix.courseAccuracy = number()
            case isKey("quality"): fix.quality = Location.Quality(rawValue: text())
            case isKey("satellites"): fix.satellites = whole()
            case isKey("dilution") && take("{"): fix.dilution = dilution()
            case isKey("correctionAge"): fix.correctionAge = number()
            case isKey("floor"): fix.floor = whole()
            case isKey("dateAssumed") && take("true"): fix.dateAssumed = true
            case isKey("source"): fix.source = text()
            default: hasFailed = true
            }
        }
        return fix
    }

    private mutating func dilution() -> Location.Dilution {
        var dilution = Location.Dilution()
        while nextMember() {
            switch true {
            case isKey("horizontal"): dilution.horizontal = number()
            case isKey("vertical"): dilution.vertical = number()
            case isKey("position"): dilution.position = number()
            default: hasFailed = true
            }
        }
        return dilution
    }

    private mutating func satellite() -> Satellite {
        var satellite = Satellite(system: .unknown, id: 0, elevation: nil, azimuth: nil, snr: nil, used: false)
        while nextMember() {
            switch true {
            case isKey("system"): satellite.system = Satellite.System(rawValue: text())
            case isKey("id"): satellite.id = whole()
            case isKey("elevation"): satellite.elevation = number()
            case isKey("azimuth"): satellite.azimuth = number()
            case isKey("snr"): satellite.snr = number()
            case isKey("used") && take("true"): satellite.used = true
            case isKey("used") && take("false"): satellite.used = false
            default: hasFailed = true
            }
        }
        return satellite
    }

    /// False at the object's end.
    private mutating func nextMember() -> Bool {
        guard !hasFailed, !take("}") else { return false }
        _ = take(",")
        key = quoted()
        if !take(":") { hasFailed = true }
        return !hasFailed
    }

    private func isKey(_ name: StaticString) -> Bool {
        key.count == name.utf8CodeUnitCount && has(name, at: key.lowerBound)
    }

    private func has(_ text: StaticString, at start: Int) -> Bool {
        guard let base = bytes.baseAddress, bytes.count - start >= text.utf8CodeUnitCount else { return false }
        return memcmp(base + start, text.utf8Start, text.utf8CodeUnitCount) == 0
    }

    private mutating func take(_ text: StaticString) -> Bool {
        guard has(text, at: index) else { return false }
        index += text.utf8CodeUnitCount
        return true
    }

    /// It gives up on an escape.
    private mutating func quoted() -> Range<Int> {
        if !take("\"") { hasFailed = true }
        let start = index
        while index < bytes.count, bytes[index] != UInt8(ascii: "\""), bytes[index] != UInt8(ascii: "\\") { index += 1 }
        defer { if !take("\"") { hasFailed = true } }
        return start..<index
    }

    private mutating func text() -> String {
        String(decoding: UnsafeBufferPointer(rebasing: bytes[quoted()]), as: UTF8.self)
    }

    /// With up to 15 digits, both parts of the division are exact, and so the result is the nearest number.
    private mutating func number() -> Double {
        let sign = take("-") ? -1.0 : 1
        var (value, digits, scale, isFraction) = (0.0, 0, 1.0, false)
        while index < bytes.count {
            if bytes[index] &- 0x30 < 10 {
                (value, digits, scale) = (
                    value * 10 + Double(bytes[index] - 0x30), digits + 1, isFraction ? scale * 10 : 1
                )
            } else if bytes[index] == UInt8(ascii: "."), !isFraction {
                isFraction = true
            } else {
                break
            }
            index += 1
        }
        if !(1...15).contains(digits) { hasFailed = true }
        return sign * value / scale
    }

    private mutating func whole() -> Int {
        let value = Int(exactly: number())
        if value == nil { hasFailed = true }
        return value ?? 0
    }
}
