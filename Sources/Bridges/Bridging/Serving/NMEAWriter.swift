import LocationModel
import LocationSupport

/// Says fixes, satellites and headings in NMEA 0183.
package enum NMEAWriter {
    /// The 68% radius of a round error, in standard deviations of one axis.
    private static let radiusInDeviations = 1.51
    private static let talkers: [(address: StaticString, systems: [Satellite.System])] = [
        ("GPGSV", [.gps, .sbas]), ("GLGSV", [.glonass]), ("GAGSV", [.galileo]), ("GBGSV", [.beidou]),
        ("GQGSV", [.qzss]), ("GIGSV", [.navic]),
    ]

    /// One epoch. RMC comes last, since some readers take it for the end. Old plotters know no talker but GP.
    package static func epoch(_ fix: Location, sky: [Satellite], variation: Double?) -> [UInt8] {
        var sentences = Sentences()
        sentences.addGGA(fix)
        sentences.addGSA(fix, sky: sky)
        if let accuracy = fix.horizontalAccuracy { sentences.addGST(fix, deviation: accuracy / radiusInDeviations) }
        sentences.addVTG(fix)
        sentences.addRMC(fix, variation: variation)
        return sentences.bytes
    }

    package static func gga(_ fix: Location) -> [UInt8] {
        var sentences = Sentences()
        sentences.addGGA(fix)
        return sentences.bytes
    }

    /// What a receiver sends without a fix, so that a plotter does not go on showing the last position.
    package static var noFix: [UInt8] {
        var sentences = Sentences()
        sentences.add { $0.put("GPGGA,,,,,,0,00,,,M,,M,,") }
        sentences.add { $0.put("GPRMC,,V,,,,,,,,,,N") }
        return sentences.bytes
    }

    package static func heading(_ heading: Heading) -> [UInt8] {
        var sentences = Sentences()
        if let degrees = heading.magneticHeading {
            sentences.add {
                $0.put("HCHDG")
                $0.put(direction: degrees)
                $0.put(",")
                $0.put(variation: heading.variation)
            }
        }
        if let degrees = heading.trueHeading {
            sentences.add {
                $0.put("HCHDT")
                $0.put(direction: degrees)
                $0.put("T")
            }
        }
        return sentences.bytes
    }

    package static func sky(_ satellites: [Satellite]) -> [UInt8] {
        var sentences = Sentences()
        for (address, systems) in talkers {
            // A series has at most nine sentences.
            let seen = satellites.filter { systems.contains($0.system) }.prefix(36)
            for start in stride(from: 0, to: seen.count, by: 4) {
                sentences.add { fields in
                    fields.put(address)
                    fields.put(Double((seen.count + 3) / 4))
                    fields.put(Double(start / 4 + 1))
                    fields.put(Double(seen.count), digits: 2)
                    for satellite in seen[start...].prefix(4) {
                        fields.put(Double(satellite.sharedNumber ?? satellite.id), digits: 2)
                        fields.put(satellite.elevation, digits: 2)
                        fields.put(satellite.azimuth, digits: 3)
                        fields.put(satellite.snr, digits: 2)
                    }
                }
            }
        }
        return sentences.bytes
    }
}

extension Sentences {
    fileprivate mutating func addGGA(_ fix: Location) {
        addWithPosition { fields, decimals in
            fields.put("GPGGA")
            fields.put(clock: fix.timestamp)
            fields.put(fix.coordinate, decimals: decimals)
            fields.put(fix.grade.quality)
            fields.put(fix.satellites.map { Double(min($0, 99)) }, digits: 2)
            fields.put(fix.dilution?.horizontal, decimals: 1)
            fields.put(fix.altitude, decimals: 2)
            fields.put("M")
            fields.put(fix.geoidSeparation, decimals: 2)
            fields.put("M")
            fields.put(fix.correctionAge)
            fields.put("")
        }
    }

    fileprivate mutating func addGSA(_ fix: Location, sky: [Satellite]) {
        add { fields in
            fields.put(fix.hasAltitude ? "GPGSA,A,3" : "GPGSA,A,2")
            let used = sky.compactMap { $0.used ? $0.sharedNumber : nil }
            for slot in 0..<12 { fields.put(slot < used.count ? Double(used[slot]) : nil, digits: 2) }
            fields.put(fix.dilution?.position, decimals: 1)
            fields.put(fix.dilution?.horizontal, decimals: 1)
            fields.put(fix.dilution?.vertical, decimals: 1)
        }
    }

    fileprivate mutating func addGST(_ fix: Location, deviation: Double) {
        add { fields in
            fields.put("GPGST")
            fields.put(clock: fix.timestamp)
            fields.put("")
            for _ in 0..<2 { fields.put(deviation, decimals: 3) }
            fields.put("0.0")
            for _ in 0..<2 { fields.put(deviation, decimals: 3) }
            fields.put(fix.verticalAccuracy, decimals: 3)
        }
    }

    fileprivate mutating func addVTG(_ fix: Location) {
        add { fields in
            fields.put("GPVTG")
            fields.put(direction: fix.course)
            fields.put("T,,M")
            fields.put(fix.speed?.knots, decimals: 2)
            fields.put("N")
            fields.put(fix.speed?.kilometersPerHour, decimals: 2)
            fields.put("K")
            fields.put(fix.grade.mode)
        }
    }

    fileprivate mutating func addRMC(_ fix: Location, variation: Double?) {
        addWithPosition { fields, decimals in
            fields.put("GPRMC")
            fields.put(clock: fix.timestamp)
            fields.put("A")
            fields.put(fix.coordinate, decimals: decimals)
            fields.put(fix.speed?.knots, decimals: 2)
            fields.put(direction: fix.course)
            fields.put(date: fix.timestamp)
            fields.put(variation: variation)
            fields.put(fix.grade.mode)
        }
    }
}

extension Location {
    /// Few plotters read GST, so a position this coarse must not look like a fix.
    private static let estimateFromMeters = 1000.0

    var hasAltitude: Bool { altitude != nil || ellipsoidalAltitude != nil }
    var geoidSeparation: Double? { altitude.flatMap { altitude in ellipsoidalAltitude.map { $0 - altitude } } }

    /// GGA's quality, RMC's mode and gpsd's status.
    var grade: (quality: StaticString, mode: StaticString, status: Int?) {
        switch quality ?? .standard {
        case _ where assumedAccuracy >= Self.estimateFromMeters: ("6", "E", nil)
        case .wifi, .cell: ("6", "E", nil)
        case .differential: ("2", "D", 2)
        case .rtkFixed: ("4", "D", 3)
        case .rtkFloat: ("5", "D", 4)
        case .deadReckoning: ("6", "E", 5)
        case .simulated: ("8", "S", 8)
        default: ("1", "A", nil)
        }
    }
}

extension Heading {
    /// Degrees by which magnetic north lies east of true north.
    package var variation: Double? {
        trueHeading.flatMap { degrees in magneticHeading.map { (degrees - $0).signedDegrees } }
    }
}

extension Satellite {
    /// Its number in the range that all talkers share, if it has one there.
    fileprivate var sharedNumber: Int? {
        switch system {
        case .gps: id
        case .sbas: id <= 151 ? id - 87 : id
        case .glonass: id + 64
        default: nil
        }
    }
}
