import LocationModel
import LocationProtocol

/// One line from the daemon, as far as a bridge has a use for it.
package enum DaemonMessage {
    case location(Location)
    case heading(Heading)
    case satellites([Satellite])
    case status(Status)
    case demand(ProviderDemand)
    case journaled(JournaledEvent)
    /// The journal no longer holds the place that was asked for.
    case journalGap
    /// The reply to a request, or its error.
    case answer(id: Int, LocationError?)
    /// Why a subscription hears nothing, or why the connection is turned away.
    case problem(LocationError, topic: Topic?)
    case other

    /// Nil for a line that is not of the protocol.
    package init?(_ line: [UInt8]) {
        guard let message = EpochScanner.message(in: line) ?? (try? decodeJSON(Envelope.self, from: line).message)
        else { return nil }
        self = message
        guard case .journaled(var event) = message else { return }
        event.line = line
        self = .journaled(event)
    }

    private struct Envelope: Decodable {
        enum CodingKeys: CodingKey { case type, id, topic, count, satellites }

        let message: DaemonMessage

        init(from decoder: any Decoder) throws {
            let members = try decoder.container(keyedBy: CodingKeys.self)
            switch try members.decode(String.self, forKey: .type) {
            case "location": message = .location(try Location(from: decoder))
            case "heading": message = .heading(try Heading(from: decoder))
            case "satellites": message = .satellites(try members.decode([Satellite].self, forKey: .satellites))
            case "status": message = .status(try Status(from: decoder))
            case "demand": message = .demand(try ProviderDemand(from: decoder))
            case "region", "monitoring", "alarm": message = .journaled(try JournaledEvent(from: decoder))
            case "skipped": message = members.contains(.count) ? .other : .journalGap
            case "reply": message = .answer(id: try members.decode(Int.self, forKey: .id), nil)
            case "error":
                let error = try LocationError(from: decoder)
                let topic = try members.decodeIfPresent(String.self, forKey: .topic).flatMap(Topic.init)
                let id = try members.decodeIfPresent(Int.self, forKey: .id)
                message = id.map { .answer(id: $0, error) } ?? .problem(error, topic: topic)
            default: message = .other
            }
        }
    }
}

/// An event of the topics `region` and `alarm`.
package struct JournaledEvent: Decodable, Equatable, Sendable {
    package let type: String
    package let event: String
    package let timestamp: Timestamp
    package let identifier: String?
    package let location: Location?
    package let cause: Alarm.Cause?
    package let reason: String?
    /// Nil while it is not on the daemon's disk, and for a greeting.
    package let sequence: Int64?
    /// As the daemon wrote it.
    package var line: [UInt8] = []

    private enum CodingKeys: CodingKey { case type, event, timestamp, identifier, location, cause, reason, sequence }

    package var topic: Topic { type == "alarm" ? .alarm : .region }
    package var isCrossing: Bool { type == "region" && (event == "enter" || event == "exit") }
}

extension Status {
    package var allowsLocation: Bool {
        locationServicesEnabled && [.authorizedAlways, .authorizedWhenInUse].contains(authorization)
    }
    package var allowsDetails: Bool { allowsLocation && approximate != true }
    package var allowsJournal: Bool { allowsDetails && authorization == .authorizedAlways }

    package func allows(allOf other: Status) -> Bool {
        [\Status.allowsLocation, \.allowsDetails, \.allowsJournal].allSatisfy {
            self[keyPath: $0] || !other[keyPath: $0]
        }
    }

    package func hasPermission(of other: Status) -> Bool {
        authorization == other.authorization && approximate == other.approximate
            && locationServicesEnabled == other.locationServicesEnabled
    }
}

extension Location {
    /// Seconds. The daemon renews the coarse location each quarter of an hour.
    private static let oldestExact = 2.0
    private static let oldestCoarse = 900.0

    /// Whether it can pass as the present position. A new subscriber gets the last fix, however old that is.
    package func isCurrent(under status: Status) -> Bool {
        age ?? 0 <= (status.approximate == true ? Self.oldestCoarse : Self.oldestExact)
    }
}

extension Heading {
    /// A course over ground is no heading to an autopilot, and the fix has it already.
    package var isMeasured: Bool { source != .course }
}
