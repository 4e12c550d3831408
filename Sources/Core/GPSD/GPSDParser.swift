import CGPS
import Glibc
import LocationModel
import LocationProtocol
import LocationSupport
import NMEA
import Positioning
import UBX

/// libgps behind a filter: `gps_unpack` loops for ever on some lines and misreads others without reporting an error.
final class GPSDParser {
    enum Kind: String {
        case devices = "DEVICES"
        case device = "DEVICE"
        case watch = "WATCH"
        case fix = "TPV"
        case sky = "SKY"
        case estimate = "GST"
        case attitude = "ATT"
        case other = ""

        /// Nil for a line that does not start as gpsd's do.
        init?(of line: [UInt8]) {
            let opening = #"{"class":""#.utf8
            guard line.starts(with: opening) else { return nil }
            let name = line.dropFirst(opening.count).prefix(8).prefix { $0 != UInt8(ascii: "\"") }
            self = Self(rawValue: String(decoding: name, as: UTF8.self)) ?? .other
        }

        var isOfEpoch: Bool { self == .fix || self == .sky || self == .estimate }
    }

    private let gps = locationd_gps_create()

    deinit { locationd_gps_destroy(gps) }

    /// Nil for a line that is corrupt.
    func parse(_ line: [UInt8], as kind: Kind) -> (message: GPSDMessage, device: String)? {
        switch kind {
        case .devices:
            struct List: Decodable { let devices: [GPSDMessage.Device] }
            return (try? decodeJSON(List.self, from: line)).map { (.devices($0.devices), "") }
        case .device:
            return (try? decodeJSON(GPSDMessage.Device.self, from: line)).map { (.device($0), $0.path ?? "") }
        case .watch:
            struct Watch: Decodable { let device: String? }
            return (try? decodeJSON(Watch.self, from: line)).map { (.watch, $0.device ?? "") }
        case .fix, .sky, .estimate, .attitude:
            guard unpack(line, depth: kind == .sky ? 3 : 1) else { return nil }
            let message = kind == .fix ? fix() : kind == .sky ? sky(line) : kind == .estimate ? estimate() : attitude()
            return (message, String(cString: locationd_gps_device(gps)))
        case .other:
            return (.other, "")
        }
    }

    private func unpack(_ line: [UInt8], depth: Int) -> Bool {
        let outline = JSONOutline(line)
        guard outline.isOneValue, outline.depth <= depth, line.allSatisfy({ $0 >= 0x20 }) else { return false }
        var text = line.map { CChar(truncatingIfNeeded: $0) } + [0]
        return text.withUnsafeMutableBufferPointer { text in
            // After a GST, gpsd 3.22 sends ATT with a doubled comma and that sentence's numbers in it.
            guard let start = text.baseAddress, strstr(start + 2, #""class""#) == nil, strstr(start, ",,") == nil,
                strstr(start, ":null") == nil
            else { return false }
            return locationd_gps_unpack(gps, start)
        }
    }

    private func fix() -> GPSDMessage {
        let reported = locationd_gps_get_fix(gps)
        var fix = GPSDMessage.Fix(time: Timestamp(reported.time))
        let coordinate = Coordinate(latitude: reported.latitude, longitude: reported.longitude)
        guard reported.has_position, coordinate.isValid else { return .fix(fix) }
        fix.coordinate = coordinate
        switch reported.status {
        case 2: fix.quality = .differential
        case 3: fix.quality = .rtkFixed
        case 4: fix.quality = .rtkFloat
        case 5: fix.quality = .deadReckoning
        case 7, 8: fix.quality = .simulated
        default: break
        }
        fix.altitude = reported.altitude.within(Plausible.altitudeInMeters)
        fix.ellipsoidalAltitude = reported.ellipsoidal_altitude.within(Plausible.altitudeInMeters)
        fix.speed = reported.speed.within(Plausible.speed)
        fix.course = reported.track.within(0...360)?.compassDegrees
        fix.eph = reported.eph.estimate
        fix.epv = reported.epv.estimate
        fix.eps = reported.eps.estimate
        fix.epd = reported.epd.estimate
        fix.correctionAge = reported.correction_age.within(Plausible.correctionAgeInSeconds)
        return .fix(fix)
    }

    private func sky(_ line: [UInt8]) -> GPSDMessage {
        let sky = locationd_gps_get_sky(gps)
        let satellites = (0..<sky.satellite_count).map { index in
            let seen = locationd_gps_get_satellite(gps, index)
            let name: (system: Satellite.System, id: Int) =
                seen.svid > 0
                ? (Satellite.System(gnssID: Int(seen.gnssid)), Int(seen.svid))
                : Satellite.identify(Int(seen.prn), in: nil)
            return Satellite(
                system: name.system, id: name.id, elevation: seen.elevation.within(-90...90),
                azimuth: seen.azimuth.within(0...360), snr: seen.snr.within(Plausible.signalInDecibelHertz),
                used: seen.is_used)
        }
        // libgps forgets `uSat` where the satellites are not listed.
        let used = line.firstRange(of: #""uSat":"#.utf8).flatMap { key in
            UInt8(String(decoding: line[key.upperBound...].prefix { $0 &- 0x30 < 10 }, as: UTF8.self))
        }
        let dilution = Dilution(horizontal: sky.hdop.estimate, vertical: sky.vdop.estimate, position: sky.pdop.estimate)
        return .sky(dilution, satellites: satellites, used: used.map(Int.init))
    }

    private func estimate() -> GPSDMessage {
        let errors = locationd_gps_get_errors(gps)
        let hasAxes = errors.latitude.estimate != nil && errors.longitude.estimate != nil
        return .estimate(
            ErrorEstimate(
                deviations: (hasAxes ? errors.latitude : errors.major_axis).estimate,
                (hasAxes ? errors.longitude : errors.minor_axis).estimate, vertical: errors.altitude.estimate),
            time: Timestamp(errors.time))
    }

    private func attitude() -> GPSDMessage {
        let attitude = locationd_gps_get_attitude(gps)
        // gpsd 3.27 reports an attitude that the receiver does not have yet as zero on every axis.
        let isPlaceholder = attitude.heading == 0 && attitude.pitch == 0 && attitude.roll == 0
        guard !isPlaceholder, let heading = attitude.heading.within(0...360) else { return .other }
        return .heading(ReceiverHeading(trueHeading: heading.compassDegrees))
    }
}

extension Double {
    fileprivate var estimate: Double? { within(Plausible.errorEstimate) }
}

extension Timestamp {
    fileprivate init?(_ time: timespec) {
        guard time.tv_sec > 0 else { return nil }
        self = Timestamp(milliseconds: 0) + (Double(time.tv_sec) + Double(time.tv_nsec) / 1e9)
    }
}
