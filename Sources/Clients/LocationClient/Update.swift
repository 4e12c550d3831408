import LocationModel
import LocationProtocol

/// One element of a subscription. These two cases are all there will ever be: what is new comes as a kind of notice.
public enum Update<Value: Sendable>: Sendable {
    case value(Value)
    case notice(Notice)

    /// Nil for a notice.
    public var value: Value? { if case .value(let value) = self { value } else { nil } }
    /// Nil for a value.
    public var notice: Notice? { if case .notice(let notice) = self { notice } else { nil } }
}

extension Update: Equatable where Value: Equatable {}

/// News about a subscription itself, such as why it hears nothing.
public struct Notice: Sendable, Equatable, CustomStringConvertible {
    /// Later versions may add kinds.
    public struct Kind: ProtocolWord {
        public let rawValue: String
        public init(rawValue: String) { self.rawValue = rawValue }

        /// The subscription is in place, for the first time or again.
        public static let connected = Self(rawValue: "connected")
        /// The daemon is out of reach. The library keeps trying.
        public static let disconnected = Self(rawValue: "disconnected")
        /// There is nothing to hear for now, and `error` says why.
        public static let failure = Self(rawValue: "failure")
        /// Events were left out: `count` stale ones, or without a count, some that the journal does not hold.
        public static let skipped = Self(rawValue: "skipped")
        /// No fix is good enough to decide on regions.
        public static let blind = Self(rawValue: "blind")
        /// Regions are being decided again.
        public static let resumed = Self(rawValue: "resumed")
        /// The region `identifier` has had no fix that is good enough for it for its `blindTime`.
        public static let degraded = Self(rawValue: "degraded")
        /// It has had one again, or it was removed.
        public static let restored = Self(rawValue: "restored")
    }

    public let kind: Kind
    /// A sentence for people.
    public let message: String
    /// With `failure`, and with `disconnected` if the daemon turned the connection away.
    public internal(set) var error: LocationError?
    /// With `disconnected`, unless there is an `error`.
    public internal(set) var connectionError: ConnectionError?
    /// With `skipped`.
    public internal(set) var count: Int?
    /// With `degraded` and `restored`: the region.
    public internal(set) var identifier: String?
    /// With those and with `blind` and `resumed`, where the daemon gives them.
    public internal(set) var timestamp: Timestamp?
    public internal(set) var sequence: Int64?
    /// The daemon's own line, or one in its style for a notice that the library made.
    package let line: [UInt8]
    /// With `connected`: where the first topic goes on in the journal.
    package internal(set) var place: JournalPlace?

    public var description: String { message }
}

extension Notice {
    /// For a stand-in to send.
    public init(
        _ kind: Kind, _ message: String, identifier: String? = nil, error: LocationError? = nil,
        connectionError: ConnectionError? = nil, count: Int? = nil
    ) {
        self.init(connection: kind, message)
        (self.identifier, self.error, self.connectionError, self.count) = (identifier, error, connectionError, count)
    }

    init(connection kind: Kind, _ message: String) {
        let line = JSONWriter.line { json in
            json.member("type", "connection")
            json.member("event", kind.rawValue)
            json.member("message", message)
        }
        self.init(kind: kind, message: message, line: line.dropLast())
    }

    package init(disconnectedBy error: any Error) {
        self.init(connection: .disconnected, "\(error)")
        self.error = error as? LocationError
        connectionError = error as? ConnectionError
    }

    /// Nil if the message is no notice that this version knows.
    init?(_ message: Message) {
        struct Details: Decodable {
            var identifier: String?
            var reason: String?
            var timestamp: Timestamp?
        }
        switch (message.type, message.event) {
        case ("error", _):
            guard let error = message.error else { return nil }
            self.init(kind: .failure, message: error.message, error: error, line: message.line)
        case ("skipped", _):
            let topic = message.topic ?? "some"
            let text =
                message.count.map { "\($0) stale \(topic) events were left out because they were read too slowly" }
                ?? "the journal does not hold the place asked for; all \(topic) events that it keeps follow"
            self.init(kind: .skipped, message: text, count: message.count, line: message.line)
        case ("monitoring", "blind"), ("monitoring", "resumed"):
            let details = try? message.decode(Details.self)
            let isBlind = message.event == "blind"
            self.init(
                kind: isBlind ? .blind : .resumed,
                message: details?.reason ?? (isBlind ? "there is no fix to decide on" : "regions are watched again"),
                timestamp: details?.timestamp, sequence: message.sequence, line: message.line)
        case ("monitoring", "degraded"), ("monitoring", "restored"):
            let details = try? message.decode(Details.self)
            let isDegraded = message.event == "degraded"
            self.init(
                kind: isDegraded ? .degraded : .restored,
                message: details?.reason ?? (isDegraded ? "no fix is good enough" : "the fixes are good enough again"),
                identifier: details?.identifier, timestamp: details?.timestamp, sequence: message.sequence,
                line: message.line)
        default:
            return nil
        }
    }
}
