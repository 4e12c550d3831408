/// One fix. Units are metres, m/s and degrees clockwise from true north; what is unknown is nil.
public struct Location: Sendable, Hashable, Codable {
    public struct Quality: ProtocolWord {
        public let rawValue: String
        public init(rawValue: String) { self.rawValue = rawValue }

        public static let standard = Self(rawValue: "standard")
        public static let differential = Self(rawValue: "differential")
        public static let rtkFloat = Self(rawValue: "rtkFloat")
        public static let rtkFixed = Self(rawValue: "rtkFixed")
        public static let deadReckoning = Self(rawValue: "deadReckoning")
        public static let simulated = Self(rawValue: "simulated")
        public static let wifi = Self(rawValue: "wifi")
        public static let cell = Self(rawValue: "cell")
    }

    /// Dilution of precision: how much the satellites' geometry magnifies errors. Less is better.
    public struct Dilution: Sendable, Hashable, Codable {
        public var horizontal: Double?
        public var vertical: Double?
        /// In all three dimensions.
        public var position: Double?

        public init(horizontal: Double? = nil, vertical: Double? = nil, position: Double? = nil) {
            (self.horizontal, self.vertical, self.position) = (horizontal, vertical, position)
        }
    }

    /// The receiver's time.
    public var timestamp: Timestamp
    public var latitude: Double
    public var longitude: Double
    /// The radius that holds the true position 68% of the time.
    public var horizontalAccuracy: Double?
    /// Above mean sea level.
    public var altitude: Double?
    public var ellipsoidalAltitude: Double?
    public var verticalAccuracy: Double?
    public var speed: Double?
    public var speedAccuracy: Double?
    public var course: Double?
    public var courseAccuracy: Double?
    public var quality: Quality?
    /// How many satellites the fix used.
    public var satellites: Int?
    public var dilution: Dilution?
    /// Seconds since the differential or RTK corrections that the fix used.
    public var correctionAge: Double?
    /// The floor of a building, where a provider knows it. The ground floor is 0.
    public var floor: Int?
    /// True if the receiver has stated no date, so that the one in `timestamp` comes from the system's clock.
    public var dateAssumed: Bool?
    public var source: String?
    /// True for a fix that arrived before it was asked for.
    public var cached: Bool?
    /// Seconds since a cached fix arrived.
    public var age: Double?

    public init(timestamp: Timestamp, coordinate: Coordinate) {
        self.timestamp = timestamp
        latitude = coordinate.latitude
        longitude = coordinate.longitude
    }

    @inlinable public var coordinate: Coordinate { Coordinate(latitude: latitude, longitude: longitude) }

    @inlinable package var isMeasured: Bool { quality?.rawValue != Quality.deadReckoning.rawValue }

    package var isFromSurroundings: Bool { quality == .wifi || quality == .cell }

    /// The accuracy that filters and regions work with.
    @inlinable package var assumedAccuracy: Double { horizontalAccuracy ?? 25 }
}
