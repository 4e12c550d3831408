import LocationModel
import Positioning

/// One parsed line from gpsd.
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
        var eps: Double?
        var epd: Double?
        var correctionAge: Double?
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
    case sky(Dilution, satellites: [Satellite], used: Int?)
    case estimate(ErrorEstimate, time: Timestamp?)
    case heading(ReceiverHeading)
    case devices([Device])
    case device(Device)
    /// gpsd's answer to WATCH. It names the device if it sends only that one's reports.
    case watch
    case other

    /// Whether it shows that a device sends data.
    var isReport: Bool {
        switch self {
        case .fix, .sky, .estimate, .heading: true
        case .devices, .device, .watch, .other: false
        }
    }
}
