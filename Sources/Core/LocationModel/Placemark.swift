/// A place and its address. What is unknown is nil.
public struct Placemark: Sendable, Hashable, Codable {
    /// Where an answer comes from.
    public struct Provider: ProtocolWord {
        public let rawValue: String
        public init(rawValue: String) { self.rawValue = rawValue }

        /// The gazetteer on this machine, which knows towns but no streets.
        public static let offline = Self(rawValue: "offline")
        public static let nominatim = Self(rawValue: "nominatim")
    }

    /// A circle that roughly holds the place.
    public struct Circle: Sendable, Hashable, Codable {
        package let latitude, longitude: Double
        /// Metres.
        public let radius: Double

        public init(center: Coordinate, radius: Double) {
            (latitude, longitude, self.radius) = (center.latitude, center.longitude, radius)
        }

        public var center: Coordinate { Coordinate(latitude: latitude, longitude: longitude) }
    }

    public var name: String?
    public var latitude: Double
    public var longitude: Double
    /// Metres between the point that was given and the town, address or nearby place that was found.
    public var distance: Double?
    /// The street.
    public var thoroughfare: String?
    /// The house number.
    public var subThoroughfare: String?
    /// The town.
    public var locality: String?
    public var subLocality: String?
    /// The state or province.
    public var administrativeArea: String?
    public var subAdministrativeArea: String?
    public var postalCode: String?
    public var isoCountryCode: String?
    public var country: String?
    /// An IANA name, such as `Australia/Perth`.
    public var timeZone: String?
    public var inlandWater: String?
    public var ocean: String?
    public var areasOfInterest: [String]?
    public var region: Circle?
    /// On one line, in the country's order.
    public var formattedAddress: String?
    /// The part of the query that was not found, such as a street. This place is then only the town.
    public var unmatched: String?
    /// For a state or a country from the gazetteer: the town whose centre stands for it.
    public var largestTown: String?
    public var provider: Provider
    /// The credit that must be shown with the data.
    public var attribution: String

    package init(at point: Coordinate, provider: Provider, attribution: String) {
        (latitude, longitude) = (point.latitude, point.longitude)
        self.provider = provider
        self.attribution = attribution
    }

    public init(name: String?, coordinate: Coordinate) {
        self.init(at: coordinate, provider: .offline, attribution: "")
        self.name = name
    }

    public var coordinate: Coordinate { Coordinate(latitude: latitude, longitude: longitude) }
}
