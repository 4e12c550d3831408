import LocationModel
import Positioning
import UBX

/// A frame whose payload is zero but for these little-endian fields, each an offset, a size and a value.
func ubxFrame(_ code: UInt16, size: Int, _ fields: [(Int, Int, Int)] = []) -> [UInt8] {
    var body = [UInt8](repeating: 0, count: 4 + size)
    for (offset, count, value) in [(-4, 2, Int(code.byteSwapped)), (-2, 2, size)] + fields {
        for index in 0..<count { body[4 + offset + index] = UInt8(truncatingIfNeeded: value >> (8 * index)) }
    }
    var (first, second) = (UInt8(0), UInt8(0))
    for byte in body {
        first &+= byte
        second &+= first
    }
    return [0xB5, 0x62] + body + [first, second]
}

/// The messages of a receiver at 47.25°, 8.5°, some milliseconds after `noon`, which is on a Saturday of week 2409.
struct UBXEpoch {
    let milliseconds: Int
    var fixType = 3
    var flags = 1
    var extra: [(Int, Int, Int)] = []

    init(at milliseconds: Int) { self.milliseconds = milliseconds }

    var timeOfWeek: Int { ((6 * 24 + 12) * 3600 + 18) * 1000 + milliseconds }

    var pvt: [UInt8] {
        let rounded = (milliseconds + 500) / 1000
        let time = [(4, 2, 2026), (6, 1, 3), (7, 1, 14), (8, 1, 12), (9, 1, rounded / 60), (10, 1, rounded % 60)]
        let state = [
            (11, 1, 7), (16, 4, (milliseconds - rounded * 1000) * 1_000_000), (20, 1, fixType), (21, 1, flags),
        ]
        let motion = [(23, 1, 21), (60, 4, 350), (64, 4, 7_000_000), (68, 4, 40), (72, 4, 650_000), (76, 2, 130)]
        return frame(0x0107, size: 92, time + state + place(at: 24) + motion)
    }

    var posLLH: [UInt8] { frame(0x0102, size: 28, place(at: 4)) }
    var status: [UInt8] { frame(0x0103, size: 16, [(4, 1, fixType), (5, 1, flags)]) }
    var dop: [UInt8] { frame(0x0104, size: 18, [(6, 2, 130), (10, 2, 120), (12, 2, 50)]) }
    var eoe: [UInt8] { ubxFrame(0x0161, size: 4, [(0, 4, timeOfWeek)]) }

    /// On the equator at 90° east and 100 m up, going 3 m/s west and 4 m/s north.
    var sol: [UInt8] {
        let state = [(8, 2, 2409), (10, 1, fixType), (11, 1, flags | 12), (47, 1, 7)]
        return frame(0x0106, size: 52, state + [(16, 4, 637_823_700), (24, 4, 1300), (28, 4, 300), (36, 4, 400)])
    }

    var hpPosLLH: [UInt8] {
        let fine = [(24, 1, -37), (25, 1, 12), (26, 1, 4), (27, 1, -3), (28, 4, 141), (32, 4, 100)]
        let coarse = Array(place(at: 8).prefix(4))
        return ubxFrame(0x0114, size: 36, [(4, 4, timeOfWeek)] + coarse + fine + extra)
    }

    var sat: [UInt8] {
        let galileo = [(8, 1, 2), (9, 1, 11), (10, 1, 44), (11, 1, 60), (12, 2, 271), (16, 4, 8)]
        return frame(0x0135, size: 44, [(5, 1, 3)] + galileo + [(20, 1, 6), (21, 1, 255), (33, 1, 7), (35, 1, -91)])
    }

    /// The same epoch as a GGA with corrections.
    func gga(latitude: String = "4715.00000", quality: Int = 2) -> [UInt8] {
        func digits(_ value: Int) -> Substring { String(100 + value).dropFirst() }
        let seconds = milliseconds / 1000
        let time = "12\(digits(seconds / 60))\(digits(seconds % 60)).\(digits(milliseconds % 1000 / 10))"
        return Array(sentence("GNGGA,\(time),\(latitude),N,00830.00000,E,\(quality),12,0.6,420.5,M,47.3,M,0.7,").utf8)
    }

    func frame(_ code: UInt16, size: Int, _ fields: [(Int, Int, Int)]) -> [UInt8] {
        ubxFrame(code, size: size, [(0, 4, timeOfWeek)] + fields + extra)
    }

    private func place(at offset: Int) -> [(Int, Int, Int)] {
        [85_000_000, 472_500_000, 467_800, 420_500, 14, 20].enumerated().map { (offset + 4 * $0, 4, $1) }
    }
}

func decode(mixed bytes: [UInt8], inReadsOf size: Int = 4096) -> [ReceiverReport] {
    var decoder = MixedDecoder(isLive: true)
    decoder.readsSatellites = true
    return stride(from: 0, to: bytes.count, by: size).flatMap { decoder.feed(bytes[$0...].prefix(size)) }
        + decoder.finish()
}

extension [ReceiverReport] {
    /// Of the fixes, after `noon`.
    var milliseconds: [Int] { fixes.map { Int($0.timestamp.milliseconds - noon.milliseconds) } }
}

func isClose(_ value: Double?, _ expected: Double, within tolerance: Double = 1e-11) -> Bool {
    value.map { abs($0 - expected) <= tolerance } ?? false
}
