import LocationModel
import LocationProtocol

/// The shortest way between two points on the WGS84 ellipsoid.
public struct Geodesic: Sendable, Equatable, Decodable {
    /// Metres.
    public let distance: Double
    /// The direction at the start, in degrees clockwise from true north.
    public let bearing: Double?
}

/// A region that the daemon watches.
public struct MonitoredRegion: Sendable, Equatable {
    public let region: Region
    public let state: Region.State
    /// True if it stands in the daemon's configuration, and so cannot be removed by a client.
    public let isConfigured: Bool
    /// Why it cannot be watched just now, so that `state` may be stale.
    public let blindness: String?
}

/// The alarms that stand, and who would hear one.
public struct AlarmList: Sendable, Equatable, Decodable {
    public let alarms: [Alarm]
    /// How many subscribers to alarms this user has.
    public let listeners: Int
}

struct LocationReply: Decodable {
    let location: Location
}

struct RegionStateReply: Decodable {
    let state: Region.State
}

struct SatellitesEvent: Decodable {
    let satellites: [Satellite]
}

struct RegionPage: Decodable {
    struct Entry: Decodable {
        private struct Extras: Decodable {
            let state: Region.State
            let configured: Bool?
            let blindness: String?
        }

        let value: MonitoredRegion

        init(from decoder: any Decoder) throws {
            let extras = try Extras(from: decoder)
            value = MonitoredRegion(
                region: try Region(Fields(from: decoder)), state: extras.state, isConfigured: extras.configured == true,
                blindness: extras.blindness)
        }
    }

    let regions: [Entry]
    let next: String?
}
