import LocationClient
import LocationProtocol

/// An event as a command gets it.
struct Occurrence: Decodable {
    private enum CodingKeys: CodingKey {
        case type, event, identifier, timestamp, sequence, initial, reason, cause, location, latitude, longitude
    }

    let type: String
    let event: String?
    let identifier: String?
    let sequence: Int64?
    let initial: Bool?
    private let timestamp: Timestamp?
    private let reason: String?
    private let cause: String?
    private let location: Location?
    private let latitude: Double?
    private let longitude: Double?
    private(set) var line: [UInt8] = []

    init(line: [UInt8]) throws {
        self = try decodeJSON(Self.self, from: line)
        self.line = line
    }

    /// An event in the daemon's style that tells of the daemon itself, and so cannot come from it.
    init(type: String, event: String, cause: String? = nil, reason: String) throws {
        try self.init(
            line: JSONWriter.line { json in
                json.member("type", type)
                json.member("event", event)
                json.member("cause", cause)
                json.member("reason", reason)
                json.member("timestamp", Timestamp.now)
            }.dropLast())
    }

    /// The same for an event that was not durable and for its stored copy.
    var identity: String { "\(type) \(event ?? "") \(timestamp?.description ?? "") \(identifier ?? "")" }

    var variables: [String: String] {
        let all: [String: String?] = [
            "TYPE": type, "EVENT": event ?? type, "IDENTIFIER": identifier, "TIMESTAMP": timestamp?.description,
            "SEQUENCE": sequence?.description, "INITIAL": initial?.description, "REASON": reason,
            "LATITUDE": (location?.latitude ?? latitude)?.description,
            "LONGITUDE": (location?.longitude ?? longitude)?.description,
            "ACCURACY": location?.horizontalAccuracy?.description, "CAUSE": cause,
            "SPEED": location?.speed?.description, "COURSE": location?.course?.description,
            "ALTITUDE": location?.altitude?.description,
        ]
        return Dictionary(
            uniqueKeysWithValues: all.compactMap { name, value in value.map { ("LOCATION_" + name, $0) } })
    }
}

/// Recognises an event that comes twice: first without a sequence number, because storing it was slow, and then stored.
struct Repeats {
    /// Events whose stored copy is waited for. The oldest are forgotten first.
    private static let mostRemembered = 10_000

    private var early: [String] = []

    mutating func isRepeat(_ event: Occurrence) -> Bool {
        guard event.sequence != nil else {
            early = early.suffix(Self.mostRemembered) + [event.identity]
            return false
        }
        return early.firstIndex(of: event.identity).map { early.remove(at: $0) } != nil
    }
}
