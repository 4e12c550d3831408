import Geodesy
import Glibc
import LocationModel
import LocationSupport
import Positioning

/// Everything that a receiver's NAV messages say about one epoch. The offsets are those of u-blox's interface
/// descriptions. Where messages overlap, the one with the finer units counts, in whatever order they come.
struct Solution {
    /// What the receiver says of its own fix.
    enum Verdict {
        case void
        case good(FixQuality)
    }

    private struct Place {
        var coordinate: Coordinate
        var height: Double
        var altitude: Double?
        var estimate: ErrorEstimate
    }

    private struct Motion {
        let speed: Double
        let speedAccuracy: Double
        let course: Double
        var courseAccuracy: Double?
    }

    /// NAV-PVT gives the age as one of these ranges. Each is known by its end in seconds, and the last has none.
    private static let correctionAges: [Double] = [1, 2, 5, 10, 15, 20, 30, 45, 60, 90, 120, 120]
    /// In hundredths: what the receiver writes for a dilution that it does not have.
    private static let unknownDilution: UInt16 = 9999

    /// Nil if no message has flagged the fix either way.
    var verdict: Verdict?
    private(set) var hasPosition = false
    private var geodetic: (place: Place, isPrecise: Bool)?
    private var geocentric: (point: SIMD3<Double>, accuracy: Double, isPrecise: Bool)?
    private var motion: Motion?
    private var geocentricVelocity: (vector: SIMD3<Double>, accuracy: Double)?
    private var dilution = Dilution()
    private var satellites: Int?
    private var correctionAge: Double?

    mutating func add(_ frame: Frame) {
        hasPosition = hasPosition || frame.kind.hasPosition
        switch frame.kind {
        case .pvt:
            addPVT(frame)
        case .sol:
            judge(type: frame[10], flags: frame[11], carrier: 0)
            addGeocentric(frame, at: 12)
            geocentricVelocity = (frame.vector(28) / 100, frame.unsigned(40) / 100)
            dilution.position = Self.dilution(frame, at: 44)
            satellites = Int(frame[47])
        case .status:
            judge(type: frame[4], flags: frame[5], carrier: frame.flag(6, bit: 1) ? frame[7] >> 6 : 0)
        case .posLLH:
            addGeodetic(frame, at: 4)
        case .posECEF:
            addGeocentric(frame, at: 4)
        case .hpPosLLH where !frame.flag(3, bit: 0):
            let place = Place(
                coordinate: Coordinate(
                    latitude: (frame.signed(12) * 100 + frame.signedByte(25)) / 1e9,
                    longitude: (frame.signed(8) * 100 + frame.signedByte(24)) / 1e9),
                height: (frame.signed(16) * 10 + frame.signedByte(26)) / 1e4,
                altitude: (frame.signed(20) * 10 + frame.signedByte(27)) / 1e4,
                estimate: Self.estimate(frame.unsigned(28) / 1e4, frame.unsigned(32) / 1e4))
            geodetic = (place, true)
        case .hpPosECEF where !frame.flag(23, bit: 0):
            let fine = SIMD3(frame.signedByte(20), frame.signedByte(21), frame.signedByte(22))
            geocentric = ((frame.vector(8) * 100 + fine) / 1e4, frame.unsigned(24) / 1e4, true)
        case .velNED where motion == nil:
            motion = Motion(
                speed: frame.unsigned(20) / 100, speedAccuracy: frame.unsigned(28) / 100,
                course: frame.signed(24) / 1e5, courseAccuracy: frame.unsigned(32) / 1e5)
        case .velECEF:
            geocentricVelocity = (frame.vector(4) / 100, frame.unsigned(16) / 100)
        case .dop:
            dilution = Dilution(
                horizontal: Self.dilution(frame, at: 12), vertical: Self.dilution(frame, at: 10),
                position: Self.dilution(frame, at: 6))
        default:
            break
        }
    }

    /// Nil if no message gives a place that can be one. It has no quality unless the verdict is good.
    func location(at timestamp: Timestamp) -> Location? {
        guard let place, place.coordinate.isValid, Plausible.altitudeInMeters.contains(place.height) else { return nil }
        var location = Location(timestamp: timestamp, coordinate: place.coordinate)
        location.altitude = place.altitude?.within(Plausible.altitudeInMeters)
        location.ellipsoidalAltitude = place.height
        location.satellites = satellites
        if let motion = motion ?? geocentricMotion(at: place.coordinate), Plausible.speed.contains(motion.speed) {
            (location.speed, location.course) = (motion.speed, motion.course.compassDegrees)
            location.speedAccuracy = motion.speedAccuracy.within(Plausible.errorEstimate)
            location.courseAccuracy = motion.courseAccuracy?.within(Plausible.errorEstimate).map { min($0, 180) }
        }
        guard case .good(let quality) = verdict else {
            location.rate(.standard, dilution: dilution, estimate: place.estimate)
            location.quality = nil
            return location
        }
        if quality >= .differential { location.correctionAge = correctionAge }
        location.rate(quality, dilution: dilution, estimate: place.estimate)
        return location
    }

    var coordinate: Coordinate? { place.flatMap { $0.coordinate.isValid ? $0.coordinate : nil } }

    private var place: Place? {
        guard let geocentric, geodetic.map({ geocentric.isPrecise && !$0.isPrecise }) ?? true else {
            return geodetic?.place
        }
        let (coordinate, height) = Coordinate.from(geocentric: geocentric.point)
        if let coarse = geodetic?.place {
            let altitude = coarse.altitude.map { $0 + height - coarse.height }
            return Place(coordinate: coordinate, height: height, altitude: altitude, estimate: coarse.estimate)
        }
        // The accuracy is one figure for three dimensions. The dilutions say how it divides.
        func part(_ dilution: Double?) -> Double {
            guard let dilution, let whole = self.dilution.position else { return geocentric.accuracy }
            return geocentric.accuracy * min(dilution / whole, 1)
        }
        return Place(
            coordinate: coordinate, height: height,
            estimate: Self.estimate(part(dilution.horizontal), part(dilution.vertical)))
    }

    private func geocentricMotion(at coordinate: Coordinate) -> Motion? {
        guard let (vector, accuracy) = geocentricVelocity else { return nil }
        let velocity = coordinate.horizontalParts(ofGeocentric: vector)
        return Motion(speed: velocity.length, speedAccuracy: accuracy, course: atan2(velocity.x, velocity.y).degrees)
    }

    private mutating func addPVT(_ frame: Frame) {
        judge(type: frame[20], flags: frame[21], carrier: frame[21] >> 6)
        satellites = Int(frame[23])
        addGeodetic(frame, at: 24)
        motion = Motion(
            speed: frame.signed(60) / 1000, speedAccuracy: frame.unsigned(68) / 1000, course: frame.signed(64) / 1e5,
            courseAccuracy: frame.unsigned(72) / 1e5)
        dilution.position = Self.dilution(frame, at: 76)
        // In the short form of u-blox 7, these flags are reserved.
        guard frame.count > Frame.Kind.pvt.shortestPayload else { return }
        if frame.flag(78, bit: 0) { verdict = .void }
        let range = Int(frame[78] >> 1 & 15)
        if range > 0 { correctionAge = Self.correctionAges[min(range, Self.correctionAges.count) - 1] }
    }

    private mutating func addGeodetic(_ frame: Frame, at offset: Int) {
        guard geodetic?.isPrecise != true else { return }
        let place = Place(
            coordinate: Coordinate(latitude: frame.signed(offset + 4) / 1e7, longitude: frame.signed(offset) / 1e7),
            height: frame.signed(offset + 8) / 1000, altitude: frame.signed(offset + 12) / 1000,
            estimate: Self.estimate(frame.unsigned(offset + 16) / 1000, frame.unsigned(offset + 20) / 1000))
        geodetic = (place, false)
    }

    private mutating func addGeocentric(_ frame: Frame, at offset: Int) {
        guard geocentric?.isPrecise != true else { return }
        geocentric = (frame.vector(offset) / 100, frame.unsigned(offset + 12) / 100, false)
    }

    /// The lowest two flags say that the fix is good and that it is differential. One void verdict overrules the rest.
    private mutating func judge(type: UInt8, flags: UInt8, carrier: UInt8) {
        let quality: FixQuality? =
            switch type {
            case 1: .deadReckoning
            case 2...4: carrier == 2 ? .rtkFixed : carrier == 1 ? .rtkFloat : flags & 2 != 0 ? .differential : .standard
            // A timing receiver or a base station repeats the position that it was given or has surveyed.
            case 5: .simulated
            default: nil
            }
        switch (verdict, flags & 1 != 0 ? quality : nil) {
        case (.void, _), (_, nil): verdict = .void
        case (.good(let earlier), let stated?): verdict = .good(max(earlier, stated))
        case (nil, let stated?): verdict = .good(stated)
        }
    }

    private static func estimate(_ horizontal: Double, _ vertical: Double) -> ErrorEstimate {
        // A huge error must not pass for an unknown one, which would be rated by the dilution.
        func bounded(_ error: Double) -> Double? { error > 0 ? min(error, Plausible.errorEstimate.upperBound) : nil }
        return ErrorEstimate(horizontal: bounded(horizontal), vertical: bounded(vertical))
    }

    private static func dilution(_ frame: Frame, at offset: Int) -> Double? {
        let hundredths = frame[offset, as: UInt16.self]
        return hundredths == 0 || hundredths == unknownDilution ? nil : Double(hundredths) / 100
    }
}
