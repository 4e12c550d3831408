import LocationModel
import LocationProtocol

/// Writes gpsd's JSON. Its clients need `class` first, no space after a colon, and CRLF.
package enum GPSDWriter {
    /// The one device. It stands for whichever source is active.
    static let path = "locationd"
    /// gpsd's errors are 95% bounds and ours 68%: from a radius to a radius, to one axis of it, and along one axis.
    private static let toRadius = 1.62
    private static let toAxis = 1.30
    private static let alongAxis = 1.96

    /// The release is that of the gpsd whose protocol this is.
    package static func version(mark: String?) -> [UInt8] {
        line("VERSION") { json in
            json.member("release", "3.22")
            json.member("rev", mark ?? path)
            json.member("proto_major", 3 as Int)
            json.member("proto_minor", 14 as Int)
        }
    }

    package static func devices(activated: Timestamp) -> [UInt8] {
        line("DEVICES") { json in
            json.key("devices")
            json.array([activated]) { json, time in json.object { device(&$0, activated: time) } }
        }
    }

    package static func device(activated: Timestamp) -> [UInt8] {
        ending(JSONWriter.line { device(&$0, activated: activated) })
    }

    package static func watch(_ policy: WatchPolicy) -> [UInt8] {
        line("WATCH") { json in
            json.member("enable", policy.isEnabled)
            json.member("json", policy.json)
            json.member("nmea", policy.nmea)
            json.member("raw", policy.raw)
            for name: StaticString in ["scaled", "timing", "split24", "pps"] { json.member(name, false) }
        }
    }

    package static func error(_ message: String) -> [UInt8] { line("ERROR") { $0.member("message", message) } }

    /// Nil says that there is no fix.
    package static func position(_ fix: Location?) -> [UInt8] { ending(JSONWriter.line { position(&$0, fix) }) }

    package static func sky(_ satellites: [Satellite], of fix: Location?) -> [UInt8] {
        ending(JSONWriter.line { sky(&$0, satellites, of: fix) })
    }

    package static func attitude(_ heading: Heading) -> [UInt8] {
        line("ATT") { json in
            json.member("device", path)
            json.member("time", heading.timestamp)
            json.member("heading", direction: heading.trueHeading, decimals: 3)
            json.member("mheading", direction: heading.magneticHeading, decimals: 3)
        }
    }

    package static func poll(_ fix: Location?, _ satellites: [Satellite], at time: Timestamp) -> [UInt8] {
        line("POLL") { json in
            json.member("time", time)
            json.member("active", 1 as Int)
            json.key("tpv")
            json.array([fix]) { json, fix in json.object { position(&$0, fix) } }
            json.key("sky")
            json.array([satellites]) { json, satellites in json.object { sky(&$0, satellites, of: fix) } }
        }
    }

    private static func device(_ json: inout JSONWriter, activated: Timestamp) {
        json.member("class", "DEVICE")
        json.member("path", path)
        json.member("driver", "NMEA0183")
        json.member("activated", activated)
        // It has been seen to give positions.
        json.member("flags", 1 as Int)
    }

    private static func position(_ json: inout JSONWriter, _ fix: Location?) {
        json.member("class", "TPV")
        json.member("device", path)
        guard let fix else { return json.member("mode", 1 as Int) }
        json.member("status", fix.grade.status)
        json.member("mode", fix.hasAltitude ? 3 : 2 as Int)
        json.member("time", fix.timestamp)
        json.member("lat", fix.latitude, decimals: 9)
        json.member("lon", fix.longitude, decimals: 9)
        json.member("altHAE", fix.ellipsoidalAltitude, decimals: 4)
        json.member("altMSL", fix.altitude, decimals: 4)
        json.member("alt", fix.altitude ?? fix.ellipsoidalAltitude, decimals: 4)
        for axis: StaticString in ["epx", "epy"] {
            json.member(axis, fix.horizontalAccuracy.map { $0 * toAxis }, decimals: 3)
        }
        json.member("eph", fix.horizontalAccuracy.map { $0 * toRadius }, decimals: 3)
        json.member("epv", fix.verticalAccuracy.map { $0 * alongAxis }, decimals: 3)
        json.member("track", direction: fix.course, decimals: 4)
        json.member("speed", fix.speed, decimals: 3)
        json.member("epd", fix.courseAccuracy.map { $0 * alongAxis }, decimals: 3)
        json.member("eps", fix.speedAccuracy.map { $0 * alongAxis }, decimals: 3)
        json.member(
            "geoidSep", fix.geoidSeparation, decimals: 3)
        json.member("dgpsAge", fix.correctionAge, decimals: 1)
    }

    private static func sky(_ json: inout JSONWriter, _ satellites: [Satellite], of fix: Location?) {
        json.member("class", "SKY")
        json.member("device", path)
        json.member("hdop", fix?.dilution?.horizontal, decimals: 2)
        json.member("vdop", fix?.dilution?.vertical, decimals: 2)
        json.member("pdop", fix?.dilution?.position, decimals: 2)
        json.member("nSat", satellites.count)
        json.member("uSat", satellites.filter(\.used).count)
        json.key("satellites")
        json.array(satellites) { json, satellite in
            json.object { json in
                let numbering = satellite.system.gpsdNumbering
                json.member("PRN", satellite.id + (numbering?.offset ?? 0))
                json.member("el", satellite.elevation, decimals: 1)
                json.member("az", satellite.azimuth, decimals: 1)
                json.member("ss", satellite.snr ?? 0, decimals: 1)
                json.member("used", satellite.used)
                json.member("gnssid", numbering?.gnssID)
                json.member("svid", numbering.map { _ in satellite.id })
            }
        }
    }

    private static func line(_ name: String, _ members: (inout JSONWriter) -> Void) -> [UInt8] {
        ending(
            JSONWriter.line { json in
                json.member("class", name)
                members(&json)
            })
    }

    private static func ending(_ line: consuming [UInt8]) -> [UInt8] {
        line.insert(UInt8(ascii: "\r"), at: line.count - 1)
        return line
    }
}

extension Satellite.System {
    /// gpsd's number for the system, and what it adds to a satellite's to make a PRN.
    fileprivate var gpsdNumbering: (gnssID: Int, offset: Int)? {
        switch self {
        case .gps: (0, 0)
        case .sbas: (1, -87)
        case .galileo: (2, 300)
        case .beidou: (3, 400)
        case .qzss: (5, 192)
        case .glonass: (6, 64)
        case .navic: (7, 800)
        default: nil
        }
    }
}
