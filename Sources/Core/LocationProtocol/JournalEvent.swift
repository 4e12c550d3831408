import LocationModel

/// An event of one of the topics that the journal keeps.
package enum JournalEvent: Sendable, Equatable {
    case region(RegionEvent)
    case blind(reason: String, since: Timestamp)
    case resumed(Timestamp)
    case degraded(identifier: String, reason: String, since: Timestamp)
    /// It has a reason only if no good fix brought it.
    case restored(identifier: String, reason: String?, at: Timestamp)
    case significantChange(Location)
    case visit(place: Coordinate, arrival: Timestamp, departure: Timestamp?)
    case alarm(AlarmEvent)

    package var topic: Topic {
        switch self {
        case .region, .blind, .resumed, .degraded, .restored: .region
        case .significantChange: .significantChange
        case .visit: .visit
        case .alarm: .alarm
        }
    }

    /// The region that it is about.
    package var identifier: String? {
        switch self {
        case .region(let crossing): crossing.identifier
        case .alarm(let alarm): alarm.identifier
        case .degraded(let identifier, _, _), .restored(let identifier, _, _): identifier
        case .blind, .resumed, .significantChange, .visit: nil
        }
    }

    /// Whether it reaches a subscriber with these `identifiers`.
    package func passes(_ identifiers: Set<String>?) -> Bool {
        guard let identifiers, let identifier else { return true }
        return identifiers.contains(identifier)
    }

    package func line(_ stamp: Stamp) -> [UInt8] {
        JSONWriter.line { json in
            json.members(of: self)
            json.members(of: stamp)
        }
    }
}

/// What an event says of its place in the journal.
package enum Stamp: Sendable, Equatable {
    case sequence(Int64)
    /// It is not on disk yet, and comes again once it is.
    case notDurable
    /// It is not journaled, or the subscriber may not read the journal.
    case unmarked
}

extension JSONWriter {
    mutating func members(of stamp: Stamp) {
        switch stamp {
        case .sequence(let sequence): member("sequence", sequence)
        case .notDurable: member("durable", false)
        case .unmarked: break
        }
    }

    private mutating func members(ofMonitoring event: String, identifier: String?, reason: String?, at time: Timestamp)
    {
        member("type", "monitoring")
        member("event", event)
        member("identifier", identifier)
        member("reason", reason)
        member("timestamp", time)
    }

    fileprivate mutating func members(of event: JournalEvent) {
        switch event {
        case .region(let crossing):
            member("type", "region")
            members(of: crossing)
        case .alarm(let alarm):
            member("type", "alarm")
            members(of: alarm)
        case .blind(let reason, let since):
            members(ofMonitoring: "blind", identifier: nil, reason: reason, at: since)
        case .resumed(let time):
            members(ofMonitoring: "resumed", identifier: nil, reason: nil, at: time)
        case .degraded(let identifier, let reason, let time):
            members(ofMonitoring: "degraded", identifier: identifier, reason: reason, at: time)
        case .restored(let identifier, let reason, let time):
            members(ofMonitoring: "restored", identifier: identifier, reason: reason, at: time)
        case .significantChange(let location):
            member("type", "significantChange")
            member("timestamp", location.timestamp)
            member("location") { $0.members(of: location) }
        case .visit(let place, let arrival, let departure):
            member("type", "visit")
            member("event", departure == nil ? "arrival" : "departure")
            member("timestamp", departure ?? arrival)
            member("latitude", place.latitude, decimals: 9)
            member("longitude", place.longitude, decimals: 9)
            member("arrivalDate", arrival)
            member("departureDate", departure)
        }
    }
}
