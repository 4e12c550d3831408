import LocationModel

/// An event of one of the topics that the journal keeps.
package enum JournalEvent: Sendable, Equatable {
    case region(RegionEvent)
    case blind(reason: String, since: Timestamp)
    case resumed(Timestamp)
    case significantChange(Location)
    case visit(place: Coordinate, arrival: Timestamp, departure: Timestamp?)

    package var topic: Topic {
        switch self {
        case .region, .blind, .resumed: .region
        case .significantChange: .significantChange
        case .visit: .visit
        }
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

    fileprivate mutating func members(of event: JournalEvent) {
        switch event {
        case .region(let crossing):
            member("type", "region")
            members(of: crossing)
        case .blind(let reason, let since):
            member("type", "monitoring")
            member("event", "blind")
            member("reason", reason)
            member("timestamp", since)
        case .resumed(let time):
            member("type", "monitoring")
            member("event", "resumed")
            member("timestamp", time)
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
