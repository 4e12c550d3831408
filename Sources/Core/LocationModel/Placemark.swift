/// A place and its address. What is unknown is nil.
public struct Placemark: Sendable, Equatable, Decodable {
    /// Where an answer comes from.
    public struct Provider: ProtocolWord {
        public let rawValue: String
        public init(rawValue: String) { self.rawValue = rawValue }

        /// The gazetteer on this machine, which knows towns but no streets.
        public static let offline = Self(rawValue: "offline")
        public static let nominatim = Self(rawValue: "nominatim")
    }

    /// A circle that roughly holds the place.
    public struct Circle: Sendable, Equatable, Decodable {
        package let latitude, longitude: Double
        /// Metres.
        public let radius: Double

        package init(center: Coordinate, radius: Double) {
            (latitude, longitude, self.radius) = (center.latitude, center.longitude, radius)
        }

        public var center: Coordinate { Coordinate(latitude: latitude, longitude: longitude) }
    }

    public package(set) var name: String?
    public package(set) var latitude: Double
    public package(set) var longitude: Double
    /// After reverse geocoding, metres from the given point to the town or address that was found.
    public package(set) var distance: Double?
    /// The street.
    public package(set) var thoroughfare: String?
    /// The house number.
    public package(set) var subThoroughfare: String?
    /// The town.
    public package(set) var locality: String?
    public package(set) var subLocality: String?
    /// The state or province.
    public package(set) var administrativeArea: String?
    public package(set) var subAdministrativeArea: String?
    public package(set) var postalCode: String?
    public package(set) var isoCountryCode: String?
    public package(set) var country: String?
    /// An IANA name, such as `Australia/Perth`.
    public package(set) var timeZone: String?
    public package(set) var inlandWater: String?
    public package(set) var ocean: String?
    public package(set) var areasOfInterest: [String]?
    public package(set) var region: Circle?
    /// On one line, in the country's order.
    public package(set) var formattedAddress: String?
    public package(set) var provider: Provider
    /// The credit that must be shown with the data.
    public package(set) var attribution: String

    package init(at point: Coordinate, provider: Provider, attribution: String) {
        (latitude, longitude) = (point.latitude, point.longitude)
        self.provider = provider
        self.attribution = attribution
    }

    public var coordinate: Coordinate { Coordinate(latitude: latitude, longitude: longitude) }
}
