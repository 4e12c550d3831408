import LocationModel
import LocationProtocol

/// A region that the daemon watches.
public struct MonitoredRegion: Sendable, Hashable, Codable {
    public let region: Region
    public let state: Region.State
    /// True if it stands in the daemon's configuration, and so cannot be removed by a client.
    public let isConfigured: Bool
    /// Why it cannot be watched just now, so that `state` may be stale.
    public let blindness: String?

    public init(region: Region, state: Region.State, isConfigured: Bool = false, blindness: String? = nil) {
        (self.region, self.state, self.isConfigured, self.blindness) = (region, state, isConfigured, blindness)
    }
}

/// The alarms that stand, and who would hear one.
public struct AlarmList: Sendable, Hashable, Codable {
    public let alarms: [Alarm]
    /// How many subscribers to alarms this user has.
    public let listeners: Int

    public init(alarms: [Alarm], listeners: Int) { (self.alarms, self.listeners) = (alarms, listeners) }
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

extension MonitoredRegion: Identifiable {
    public var id: String { region.identifier }
}
