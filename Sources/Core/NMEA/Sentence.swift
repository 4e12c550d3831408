import LocationModel
import Positioning

/// The two letters that say which system or device speaks.
struct Talker: Hashable {
    let code: UInt16

    init(_ first: UInt8, _ second: UInt8) { code = UInt16(first) << 8 | UInt16(second) }

    init(of body: [UInt8]) { self.init(body[0], body[1]) }

    /// Nil for `GN`, which mixes systems, and for devices.
    var system: Satellite.System? {
        switch (Unicode.Scalar(UInt8(code >> 8)), Unicode.Scalar(UInt8(code & 0xFF))) {
        case ("G", "P"): .gps
        case ("G", "L"): .glonass
        case ("G", "A"): .galileo
        case ("G", "B"), ("B", "D"): .beidou
        case ("G", "Q"), ("Q", "Z"): .qzss
        case ("G", "I"), ("I", "R"): .navic
        default: nil
        }
    }
}

/// A sentence's address, and a reader at its first field.
struct Sentence {
    enum Kind: UInt8 {
        case rmc, gga, gll, gns, gsa, gsv, gst, vtg, zda, hdt, ths, hdg, hdm

        var hasPosition: Bool { rawValue <= Self.gns.rawValue }
    }

    let kind: Kind
    let talker: Talker
    let isChecked: Bool
    let fields: FieldReader

    /// Nil for a type that says nothing of position or heading.
    init?(_ body: UnsafeBufferPointer<UInt8>, isChecked: Bool) {
        guard body.count > 5, body[5] == UInt8(ascii: ","), body[0] != UInt8(ascii: "P") else { return nil }
        let fewestFields: Int
        switch (Unicode.Scalar(body[2]), Unicode.Scalar(body[3]), Unicode.Scalar(body[4])) {
        case ("R", "M", "C"): (kind, fewestFields) = (.rmc, 9)
        case ("G", "G", "A"): (kind, fewestFields) = (.gga, 10)
        case ("G", "L", "L"): (kind, fewestFields) = (.gll, 6)
        case ("G", "N", "S"): (kind, fewestFields) = (.gns, 11)
        case ("G", "S", "A"): (kind, fewestFields) = (.gsa, 17)
        case ("G", "S", "V"): (kind, fewestFields) = (.gsv, 3)
        case ("G", "S", "T"): (kind, fewestFields) = (.gst, 8)
        case ("V", "T", "G"): (kind, fewestFields) = (.vtg, 8)
        case ("Z", "D", "A"): (kind, fewestFields) = (.zda, 4)
        case ("H", "D", "T"): (kind, fewestFields) = (.hdt, 2)
        case ("T", "H", "S"): (kind, fewestFields) = (.ths, 2)
        case ("H", "D", "G"): (kind, fewestFields) = (.hdg, 5)
        case ("H", "D", "M"): (kind, fewestFields) = (.hdm, 2)
        default: return nil
        }
        talker = Talker(body[0], body[1])
        self.isChecked = isChecked
        fields = FieldReader(body, from: 6)
        // Without a checksum, only its length shows that a sentence was cut short.
        guard isChecked || fields.remaining >= fewestFields else { return nil }
    }

    /// Its name in the epoch's schedule. Every GSA of an epoch has the same dilutions, so any one will do.
    var part: EpochSchedule.Part {
        UInt32(kind.rawValue) << 16 | (kind == .gsa || kind == .vtg ? 0 : UInt32(talker.code))
    }
}
