import CGPS
import Glibc
import LocationModel
import LocationProtocol
import LocationSupport
import NMEA
import Positioning

/// One parsed line from gpsd.
package enum GPSDMessage {
    package struct Fix {
        package var time: Timestamp?
        /// Nil without a fix.
        package var coordinate: Coordinate?
        package var quality = FixQuality.standard
        package var altitude: Double?
        package var ellipsoidalAltitude: Double?
        package var speed: Double?
        package var course: Double?
        package var eph: Double?
        package var epv: Double?
    }

    package struct Device: Decodable {
        package let path: String?
        package let driver: String?
        package var isRemoved = false

        private enum CodingKeys: CodingKey { case path, driver, activated }

        package init(from decoder: any Decoder) throws {
            let fields = try decoder.container(keyedBy: CodingKeys.self)
            path = try fields.decodeIfPresent(String.self, forKey: .path)
            driver = try fields.decodeIfPresent(String.self, forKey: .driver)
            isRemoved = (try? fields.decode(Int.self, forKey: .activated)) == 0
        }
    }

    case fix(Fix)
    case sky(Dilution, satellites: [Satellite])
    case estimate(ErrorEstimate, time: Timestamp?)
    case heading(ReceiverHeading)
    case devices([Device])
    case device(Device)
    case other
}

/// libgps behind a filter: `gps_unpack` loops for ever on some lines and misreads others without reporting an error.
package final class GPSDParser {
    package init() {}

    private let gps = locationd_gps_create()

    deinit { locationd_gps_destroy(gps) }

    /// Nil for a line that is corrupt.
    package func parse(_ line: [UInt8]) -> (message: GPSDMessage, device: String)? {
        let opening = #"{"class":""#.utf8
        guard line.starts(with: opening) else { return nil }
        let kind = String(
            decoding: line.dropFirst(opening.count).prefix(8).prefix { $0 != UInt8(ascii: "\"") }, as: UTF8.self)
        switch kind {
        case "DEVICES":
            struct List: Decodable { let devices: [GPSDMessage.Device] }
            return (try? decodeJSON(List.self, from: line)).map { (.devices($0.devices), "") }
        case "DEVICE":
            return (try? decodeJSON(GPSDMessage.Device.self, from: line)).map {
                (.device($0), $0.path ?? "")
            }
        case "TPV", "SKY", "GST", "ATT":
            guard unpack(line, depth: kind == "SKY" ? 3 : 1) else { return nil }
            let message = kind == "TPV" ? fix() : kind == "SKY" ? sky() : kind == "GST" ? estimate() : attitude()
            return (message, String(cString: locationd_gps_device(gps)))
        default:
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
        return .fix(fix)
    }

    private func sky() -> GPSDMessage {
        let sky = locationd_gps_get_sky(gps)
        let systems: [Satellite.System] = [.gps, .sbas, .galileo, .beidou, .unknown, .qzss, .glonass, .navic]
        let satellites = (0..<sky.satellite_count).map { index in
            let seen = locationd_gps_get_satellite(gps, index)
            let name: (system: Satellite.System, id: Int) =
                seen.svid > 0 && systems.indices.contains(Int(seen.gnssid))
                ? (systems[Int(seen.gnssid)], Int(seen.svid)) : Satellite.identify(Int(seen.prn), in: nil)
            return Satellite(
                system: name.system, id: name.id, elevation: seen.elevation.within(-90...90),
                azimuth: seen.azimuth.within(0...360), snr: seen.snr.within(Plausible.signalInDecibelHertz),
                used: seen.is_used)
        }
        return .sky(Dilution(horizontal: sky.hdop.estimate, vertical: sky.vdop.estimate), satellites: satellites)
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
        locationd_gps_heading(gps).within(0...360).map { .heading(ReceiverHeading(trueHeading: $0.compassDegrees)) }
            ?? .other
    }
}

extension Double {
    fileprivate func within(_ range: ClosedRange<Double>) -> Double? { range.contains(self) ? self : nil }
    fileprivate var estimate: Double? { within(Plausible.errorEstimate) }
}

extension Timestamp {
    fileprivate init?(_ time: timespec) {
        guard time.tv_sec > 0 else { return nil }
        self = Timestamp(milliseconds: 0) + (Double(time.tv_sec) + Double(time.tv_nsec) / 1e9)
    }
}
