/// A point on the WGS84 ellipsoid, in degrees.
public struct Coordinate: Sendable, Hashable, Codable {
    public var latitude: Double
    public var longitude: Double

    private enum CodingKeys: String, CodingKey {
        case latitude = "latitude"
        case longitude = "longitude"
    }

    public init(latitude: Double, longitude: Double) {
        self.latitude = latitude
        self.longitude = longitude
    }

    /// Whether latitude lies within ±90° and longitude within ±180°.
    public var isValid: Bool { abs(latitude) <= 90 && abs(longitude) <= 180 }
}
