import LocationModel

/// One thing that a tracker tells its server.
package enum Report: Equatable, Sendable {
    case position(Location)
    case event(JournaledEvent)
    case snapshot(Snapshot)
}

/// How things stand now, which events alone do not tell.
package struct Snapshot: Equatable, Sendable {
    package struct RegionState: Decodable, Equatable, Sendable {
        package let identifier: String
        package let state: Region.State
        package let blindness: String?
    }

    /// Nil without the permission to know them.
    package var regions: [RegionState]?
    /// Whether there are more regions than are listed.
    package var isPartial = false
    package var alarms: [Alarm]?
    package var blindness: String?

    package init() {}
}

/// One message for a broker.
package struct Publication: Equatable, Sendable {
    package let topic: String
    package let payload: [UInt8]
    package let isRetained: Bool

    init(_ topic: String, _ payload: some Sequence<UInt8>, isRetained: Bool = true) {
        (self.topic, self.payload, self.isRetained) = (topic, Array(payload), isRetained)
    }
}

/// Turns reports into a broker's messages.
package protocol BrokerFormat {
    /// What the broker publishes if the connection dies.
    var will: Publication? { get }
    var wantsSnapshots: Bool { get }
    /// The regions for which the broker may hold something that must go when they do. It is stored.
    var announcedRegions: [String] { get set }

    /// For a new connection, whose broker may have forgotten everything.
    mutating func greet() -> [Publication]
    mutating func publications(forAvailability isAvailable: Bool) -> [Publication]
    mutating func publications(for report: Report) -> [Publication]
}
