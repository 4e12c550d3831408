/// Something that is wrong with a region until a person has heard of it.
public struct Alarm: Sendable, Hashable, Codable {
    public struct Cause: ProtocolWord {
        public let rawValue: String
        public init(rawValue: String) { self.rawValue = rawValue }

        public static let outside = Self(rawValue: "outside")
        public static let inside = Self(rawValue: "inside")
        public static let blind = Self(rawValue: "blind")
    }

    public struct State: ProtocolWord {
        public let rawValue: String
        public init(rawValue: String) { self.rawValue = rawValue }

        public static let raised = Self(rawValue: "raised")
        /// It is raised again if its cause outlasts the region's `snoozeTime`.
        public static let acknowledged = Self(rawValue: "acknowledged")
    }

    /// The region's.
    public var identifier: String
    public var cause: Cause
    public var state: State
    /// Why the region is blind.
    public var reason: String?
    /// When it came into this state.
    public var timestamp: Timestamp

    public init(identifier: String, cause: Cause, state: State, reason: String? = nil, timestamp: Timestamp) {
        (self.identifier, self.cause, self.state) = (identifier, cause, state)
        (self.reason, self.timestamp) = (reason, timestamp)
    }
}

/// A change in an alarm.
public struct AlarmEvent: Sendable, Hashable, Codable {
    public struct Kind: ProtocolWord {
        public let rawValue: String
        public init(rawValue: String) { self.rawValue = rawValue }

        public static let raised = Self(rawValue: "raised")
        public static let acknowledged = Self(rawValue: "acknowledged")
        /// It was acknowledged and its cause has ended, or its region was removed.
        public static let cleared = Self(rawValue: "cleared")
    }

    public var event: Kind
    public var identifier: String
    public var cause: Alarm.Cause
    /// Why the region is blind.
    public var reason: String?
    public var timestamp: Timestamp
    /// The place in the journal; nil if the event is not in it, or is repeated for a new subscriber.
    public var sequence: Int64?
    /// False if the event could not be stored in time. It may then come again.
    public var durable: Bool?

    public init(_ event: Kind, of alarm: Alarm) {
        (self.event, identifier, cause) = (event, alarm.identifier, alarm.cause)
        (reason, timestamp) = (alarm.reason, alarm.timestamp)
    }
}

extension Alarm: Identifiable {
    public var id: String { identifier }
}
