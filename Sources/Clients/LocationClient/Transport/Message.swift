import LocationModel
import LocationProtocol
import LocationSupport

/// One line from the daemon, with the members that say where it belongs.
package struct Message: Sendable {
    /// As it came, without the line feed.
    package let line: [UInt8]
    /// It came after this moment. A program that was stopped, or busy, reads it long after that.
    package let earliestArrival: ContinuousClock.Instant
    private let header: Header
    private let path: String

    /// A member of an unexpected type counts as absent: it may belong to a message of a later version.
    private struct Header: Decodable {
        enum CodingKeys: CodingKey {
            case type, op, id, topic, topics, event, sequence, journal, runs, count, `protocol`
        }

        let type: String
        let op, topic, event, journal: String?
        let id, count, version: Int?
        let topics: [String]?
        let sequence: Int64?
        let runs: JournalRuns?
        let isProbe: Bool

        init(from decoder: any Decoder) throws {
            let members = try decoder.container(keyedBy: CodingKeys.self)
            func member<Value: Decodable>(_ key: CodingKeys) -> Value? {
                try? members.decodeIfPresent(Value.self, forKey: key)
            }
            type = try members.decode(String.self, forKey: .type)
            op = member(.op)
            topic = member(.topic)
            event = member(.event)
            id = member(.id)
            count = member(.count)
            version = member(.protocol)
            topics = member(.topics)
            sequence = member(.sequence)
            journal = member(.journal)
            runs = member(.runs)
            isProbe = member(.id) == Connection.probeID
        }
    }

    init(line: [UInt8], from path: String, after earliestArrival: ContinuousClock.Instant) throws(ConnectionError) {
        guard let header = try? decodeJSON(Header.self, from: line) else {
            throw .incompatible(path: path, "does not speak locationd's protocol")
        }
        self.line = line
        self.header = header
        self.path = path
        self.earliestArrival = earliestArrival
    }

    package var type: String { header.type }
    var id: Int? { header.id }
    var topic: String? { header.topic }
    var topics: [String] { header.topics ?? [] }
    var event: String? { header.event }
    package var sequence: Int64? { header.sequence }
    /// In the reply to `subscribe`, for a user who may read the journal.
    package var journalEnd: JournalPlace? {
        guard type == "reply", let sequence else { return nil }
        return JournalPlace(sequence: sequence, journal: header.journal, runs: header.runs ?? JournalRuns())
    }
    var count: Int? { header.count }
    var protocolVersion: Int? { header.version }
    var answersProbe: Bool { header.isProbe }
    /// Whether this is the one reply or error that a request gets.
    var isAnswer: Bool { type == "reply" || (type == "error" && (id != nil || header.op != nil)) }

    package var error: LocationError? {
        guard type == "error" else { return nil }
        return (try? decode(LocationError.self)) ?? .invalid(String(decoding: line, as: UTF8.self))
    }

    package func decode<Value: Decodable>(_ type: Value.Type = Value.self) throws(ConnectionError) -> Value {
        guard let value = try? decodeJSON(type, from: line) else {
            throw .incompatible(path: path, "sent an unreadable \(header.type.quoted)")
        }
        return value
    }

    package func satellites() throws(ConnectionError) -> [Satellite] { try decode(SatellitesEvent.self).satellites }

    /// Nil for a kind of event that a later daemon has added.
    package func visit() throws(ConnectionError) -> Visit? {
        [Visit.Kind.arrival, .departure].contains { $0.rawValue == event } ? try decode(Visit.self) : nil
    }

    /// Nil for a kind of event that a later daemon has added.
    package func alarmEvent() throws(ConnectionError) -> AlarmEvent? {
        [AlarmEvent.Kind.raised, .acknowledged, .cleared].contains { $0.rawValue == event }
            ? try decode(AlarmEvent.self) : nil
    }

    /// Nil for a kind of event that a later daemon has added.
    package func regionEvent() throws(ConnectionError) -> RegionEvent? {
        [RegionEvent.Kind.enter, .exit, .dwell].contains { $0.rawValue == event } ? try decode(RegionEvent.self) : nil
    }
}
