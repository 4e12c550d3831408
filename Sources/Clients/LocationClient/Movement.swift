import LocationModel

/// A move of 500 m or more.
public struct SignificantChange: Sendable, Hashable, Codable {
    public let location: Location
    /// The place in the journal; nil if the event is not in it.
    public let sequence: Int64?
    /// False if the event could not be stored in time. It may then come again.
    public let durable: Bool?

    public init(location: Location, sequence: Int64? = nil) {
        (self.location, self.sequence, durable) = (location, sequence, nil)
    }
}

/// The start or the end of a stay at one place.
public struct Visit: Sendable, Hashable, Codable {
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

    public init(
        event: Kind, coordinate: Coordinate, arrivalDate: Timestamp?, departureDate: Timestamp? = nil,
        sequence: Int64? = nil
    ) {
        (self.event, latitude, longitude) = (event, coordinate.latitude, coordinate.longitude)
        (self.arrivalDate, self.departureDate, self.sequence, durable) = (arrivalDate, departureDate, sequence, nil)
    }

    public var coordinate: Coordinate { Coordinate(latitude: latitude, longitude: longitude) }
}
