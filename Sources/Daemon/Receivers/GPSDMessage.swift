import CGPS
import FoundationEssentials
import Glibc
import LocationModel
import LocationProtocol
import NMEA

/// One line from gpsd, understood.
enum GPSDMessage {
    struct Fix {
        var time: Timestamp?
        /// Nil without a fix.
        var coordinate: Coordinate?
        var quality = FixQuality.standard
        var altitude: Double?
        var ellipsoidalAltitude: Double?
        var speed: Double?
        var course: Double?
        var eph: Double?
        var epv: Double?
    }

    struct Device: Decodable {
        let path: String?
        let driver: String?
        var isRemoved = false

        private enum CodingKeys: CodingKey { case path, driver, activated }

        init(from decoder: any Decoder) throws {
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

/// libgps behind a filter: `gps_unpack` loops for ever on some lines and misreads others without a word.
final class GPSDParser {
    private let data = UnsafeMutablePointer<gps_data_t>.allocate(capacity: 1)

    init() { memset(data, 0, MemoryLayout<gps_data_t>.size) }

    deinit { data.deallocate() }

    /// Nil for a line that is corrupt.
    func parse(_ line: [UInt8]) -> (message: GPSDMessage, device: String)? {
        let opening = #"{"class":""#.utf8
        guard line.starts(with: opening) else { return nil }
        let kind = String(
            decoding: line.dropFirst(opening.count).prefix(8).prefix { $0 != UInt8(ascii: "\"") }, as: UTF8.self)
        switch kind {
        case "DEVICES":
            struct List: Decodable { let devices: [GPSDMessage.Device] }
            return (try? JSONDecoder().decode(List.self, from: Data(line))).map { (.devices($0.devices), "") }
        case "DEVICE":
            return (try? JSONDecoder().decode(GPSDMessage.Device.self, from: Data(line))).map {
                (.device($0), $0.path ?? "")
            }
        case "TPV", "SKY", "GST", "ATT":
            guard unpack(line, depth: kind == "SKY" ? 3 : 1) else { return nil }
            let message = kind == "TPV" ? fix() : kind == "SKY" ? sky() : kind == "GST" ? estimate() : attitude()
            return (
                message,
                withUnsafeBytes(of: &data.pointee.dev.path) { String(decoding: $0.prefix { $0 != 0 }, as: UTF8.self) }
            )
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
            data.pointee.set = 0
            data.pointee.dev.path.0 = 0
            return gps_unpack(start, data) == 0 && data.pointee.set != 0
        }
    }

    private func fix() -> GPSDMessage {
        let reported = data.pointee.fix
        var fix = GPSDMessage.Fix(time: Timestamp(reported.time))
        let coordinate = Coordinate(latitude: reported.latitude, longitude: reported.longitude)
        guard reported.mode >= MODE_2D, coordinate.isValid else { return .fix(fix) }
        fix.coordinate = coordinate
        // By number, because the names of these differ between versions of libgps.
        switch reported.status {
        case 2: fix.quality = .differential
        case 3: fix.quality = .rtkFixed
        case 4: fix.quality = .rtkFloat
        case 5: fix.quality = .deadReckoning
        case 7, 8: fix.quality = .simulated
        default: break
        }
        fix.altitude = reported.altMSL.within(-1e5...1e8)
        fix.ellipsoidalAltitude = reported.altHAE.within(-1e5...1e8)
        fix.speed = reported.speed.within(0...1e5)
        fix.course = reported.track.within(0...360)?.compassDegrees
        fix.eph = reported.eph.estimate
        fix.epv = reported.epv.estimate
        return .fix(fix)
    }

    private func sky() -> GPSDMessage {
        let count = Int(data.pointee.satellites_visible)
        let satellites = withUnsafeBytes(of: &data.pointee.skyview) { bytes in
            bytes.bindMemory(to: satellite_t.self).prefix(max(count, 0)).map { seen in
                let systems: [Satellite.System] = [.gps, .sbas, .galileo, .beidou, .unknown, .qzss, .glonass, .navic]
                let name: (system: Satellite.System, id: Int) =
                    seen.svid > 0 && seen.gnssid < systems.count
                    ? (systems[Int(seen.gnssid)], Int(seen.svid)) : Satellite.identify(Int(seen.PRN), in: nil)
                return Satellite(
                    system: name.system, id: name.id, elevation: seen.elevation.within(-90...90),
                    azimuth: seen.azimuth.within(0...360), snr: seen.ss.within(0.1...99), used: seen.used)
            }
        }
        let dop = data.pointee.dop
        return .sky(Dilution(horizontal: dop.hdop.estimate, vertical: dop.vdop.estimate), satellites: satellites)
    }

    private func estimate() -> GPSDMessage {
        let gst = data.pointee.gst
        let hasAxes = gst.lat_err_deviation.estimate != nil && gst.lon_err_deviation.estimate != nil
        return .estimate(
            ErrorEstimate(
                deviations: (hasAxes ? gst.lat_err_deviation : gst.smajor_deviation).estimate,
                (hasAxes ? gst.lon_err_deviation : gst.sminor_deviation).estimate,
                vertical: gst.alt_err_deviation.estimate),
            time: Timestamp(gst.utctime))
    }

    private func attitude() -> GPSDMessage {
        data.pointee.attitude.heading.within(0...360).map { .heading(ReceiverHeading(trueHeading: $0.compassDegrees)) }
            ?? .other
    }
}

extension Double {
    fileprivate func within(_ range: ClosedRange<Double>) -> Double? { range.contains(self) ? self : nil }
    fileprivate var estimate: Double? { within(1e-6...1e6) }
}

extension Timestamp {
    fileprivate init?(_ time: timespec) {
        guard time.tv_sec > 0 else { return nil }
        self = Timestamp(milliseconds: 0) + (Double(time.tv_sec) + Double(time.tv_nsec) / 1e9)
    }
}
