import FoundationEssentials
import Geodesy
import Glibc
import LocationModel
import LocationSupport
import NMEA
import Positioning

/// SplitMix64, so that a failing case can be run again from its seed.
struct Seeded: RandomNumberGenerator {
    private var state: UInt64

    init(_ seed: Int) { state = UInt64(seed) }

    mutating func next() -> UInt64 {
        state &+= 0x9E37_79B9_7F4A_7C15
        let mixed = (state ^ state >> 30) &* 0xBF58_476D_1CE4_E5B9
        let again = (mixed ^ mixed >> 27) &* 0x94D0_49BB_1331_11EB
        return again ^ again >> 31
    }

    mutating func uniform(_ range: ClosedRange<Double>) -> Double { .random(in: range, using: &self) }
    mutating func normal() -> Double { (-2 * log(uniform(1e-12...1))).squareRoot() * cos(uniform(0...2 * .pi)) }
}

/// Public reference data, which lies beside the checkout for those who have it.
enum Reference {
    static let folder = URL(filePath: #filePath).appending(path: "../../../../shared").standardized.path
    static let isPresent = FileManager.default.fileExists(atPath: folder + "/receivers")

    static func bytes(_ name: String) throws -> [UInt8] {
        Array(try Data(contentsOf: URL(filePath: "\(folder)/\(name)")))
    }

    static func rows(_ name: String) throws -> [[Double]] {
        String(decoding: try bytes(name), as: UTF8.self).split(whereSeparator: \.isNewline).filter {
            !$0.hasPrefix("#")
        }
        .map { $0.split(separator: " ").compactMap { Double($0) } }
    }
}

let noon = Timestamp("2026-03-14T12:00:00Z") ?? Timestamp(milliseconds: 0)
let home = Coordinate(latitude: 47.3127, longitude: 9.6841)

func at(_ seconds: Double) -> Now { Now(uptime: Uptime(seconds: seconds), wall: noon + seconds) }

func sentence(_ body: String, end: String = "\r\n") -> String {
    let sum = body.utf8.reduce(0, ^)
    return "$\(body)*\(sum < 16 ? "0" : "")\(String(sum, radix: 16, uppercase: true))\(end)"
}

extension ReceiverDecoder {
    mutating func feed(_ bytes: some Collection<UInt8>, now: Now = at(0)) -> [ReceiverReport] {
        var reports: [ReceiverReport] = []
        _ = Array(bytes).withUnsafeBufferPointer { consume($0, now: now, to: &reports) }
        return reports
    }

    mutating func finish() -> [ReceiverReport] {
        var reports: [ReceiverReport] = []
        pause(isFinal: true, now: at(0), to: &reports)
        return reports
    }
}

extension [ReceiverReport] {
    var fixes: [Location] { compactMap { if case .fix(let location) = $0 { location } else { nil } } }
    var headings: [ReceiverHeading] { compactMap { if case .heading(let heading) = $0 { heading } else { nil } } }
    var skies: [[Satellite]] { compactMap { if case .satellites(let sky) = $0 { sky } else { nil } } }
}

func decode(_ text: String) -> [ReceiverReport] {
    var decoder = NMEADecoder(isLive: true)
    decoder.readsSatellites = true
    return decoder.feed(text.utf8) + decoder.finish()
}

extension Coordinate {
    func offset(east: Double, north: Double = 0) -> Coordinate {
        moved(hypot(east, north), toward: atan2(east, north).degrees)
    }
}

/// A fix that arrives at its own time, some metres east of home.
func fix(at seconds: Double, east: Double = 0, accuracy: Double? = 5, continuesPath: Bool = true) -> Fix {
    var location = Location(timestamp: noon + seconds, coordinate: home.offset(east: east))
    location.horizontalAccuracy = accuracy
    return Fix(location: location, arrival: Uptime(seconds: seconds), continuesPath: continuesPath)
}
