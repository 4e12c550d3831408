import LocationModel
import Positioning

/// Reads the satellites of NAV-SAT, or of older receivers' NAV-SVINFO. Each epoch gives one list.
struct SkyReader {
    private static let headerBytes = 8
    private static let entryBytes = 12
    /// The number of a GLONASS satellite whose slot is not known yet.
    private static let unknownNumber = 255

    private var lastTimeOfWeek: Int?

    mutating func read(_ frame: Frame) -> [Satellite]? {
        let isModern = frame.kind == .sat
        let count = Int(frame[isModern ? 5 : 4])
        guard frame.timeOfWeek != lastTimeOfWeek, frame.count >= Self.headerBytes + count * Self.entryBytes else {
            return nil
        }
        lastTimeOfWeek = frame.timeOfWeek
        var satellites: [Satellite] = []
        satellites.reserveCapacity(count)
        for index in 0..<count {
            let entry = Self.headerBytes + index * Self.entryBytes
            let number = Int(frame[entry + 1])
            guard number != 0, number != Self.unknownNumber else { continue }
            let (system, id) = isModern ? (Satellite.System(gnssID: Int(frame[entry])), number) : Self.identify(number)
            let signal = entry + (isModern ? 2 : 4)
            let elevation = frame.signedByte(signal + 1).within(-90...90)
            let azimuth = elevation == nil ? nil : Double(frame[signal + 2, as: Int16.self]).within(0...360)
            satellites.append(
                Satellite(
                    system: system, id: id, elevation: elevation, azimuth: azimuth,
                    snr: Double(frame[signal]).within(Plausible.signalInDecibelHertz),
                    used: isModern ? frame.flag(entry + 8, bit: 3) : frame.flag(entry + 2, bit: 0)))
        }
        return satellites
    }

    /// NAV-SVINFO gives each system ranges of one byte.
    private static func identify(_ number: Int) -> (system: Satellite.System, id: Int) {
        switch number {
        case 1...32: (.gps, number)
        case 33...64: (.beidou, number - 27)
        case 65...96: (.glonass, number - 64)
        case 120...158: (.sbas, number)
        case 159...163: (.beidou, number - 158)
        case 193...202: (.qzss, number - 192)
        case 211...246: (.galileo, number - 210)
        default: (.unknown, number)
        }
    }
}

extension Satellite.System {
    /// By u-blox's number for it, which gpsd uses too.
    package init(gnssID: Int) {
        switch gnssID {
        case 0: self = .gps
        case 1: self = .sbas
        case 2: self = .galileo
        case 3: self = .beidou
        case 5: self = .qzss
        case 6: self = .glonass
        case 7: self = .navic
        default: self = .unknown
        }
    }
}
