/// A confirmed crossing of a region's boundary, or a stay inside it.
public struct RegionEvent: Sendable, Hashable, Codable {
    public struct Kind: ProtocolWord {
        public let rawValue: String
        public init(rawValue: String) { self.rawValue = rawValue }

        public static let enter = Self(rawValue: "enter")
        public static let exit = Self(rawValue: "exit")
        public static let dwell = Self(rawValue: "dwell")
    }

    public var event: Kind
    public var identifier: String
    /// When it happened, which is before it was confirmed.
    public var timestamp: Timestamp
    /// The fix that confirmed it.
    public var location: Location
    /// True for an entry whose crossing nobody saw.
    public var initial: Bool?
    /// The place in the journal; nil if the event is not in it.
    public var sequence: Int64?
    /// False if the event could not be stored in time. It may then come again.
    public var durable: Bool?

    public init(event: Kind, identifier: String, timestamp: Timestamp, location: Location, initial: Bool = false) {
        self.event = event
        self.identifier = identifier
        self.timestamp = timestamp
        self.location = location
        self.initial = initial ? true : nil
    }
}
