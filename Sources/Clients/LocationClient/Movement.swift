import LocationModel

/// A move of 500 m or more.
public struct SignificantChange: Sendable, Equatable, Decodable {
    public let location: Location
    /// The place in the journal; nil if the event is not in it.
    public let sequence: Int64?
    /// False if the event could not be stored in time. It may then come again.
    public let durable: Bool?
}

/// The start or the end of a stay at one place.
public struct Visit: Sendable, Equatable, Decodable {
    public struct Kind: ProtocolWord {
        public let rawValue: String
        public init(rawValue: String) { self.rawValue = rawValue }

        public static let arrival = Self(rawValue: "arrival")
        public static let departure = Self(rawValue: "departure")
    }

    public let event: Kind
    public let latitude: Double
    public let longitude: Double
    public let arrivalDate: Timestamp?
    public let departureDate: Timestamp?
    /// The place in the journal; nil if the event is not in it.
    public let sequence: Int64?
    /// False if the event could not be stored in time. It may then come again.
    public let durable: Bool?

    public var coordinate: Coordinate { Coordinate(latitude: latitude, longitude: longitude) }
}
