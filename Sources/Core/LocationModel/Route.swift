public struct TravelMode: ProtocolWord {
    public let rawValue: String
    public init(rawValue: String) { self.rawValue = rawValue }

    public static let driving = Self(rawValue: "driving")
    public static let walking = Self(rawValue: "walking")
    public static let cycling = Self(rawValue: "cycling")

    package static let all = [driving, walking, cycling]
    package static let choices = all.map(\.rawValue).joined(separator: ", ")
}

/// One way from a place to another.
public struct Route: Sendable, Equatable, Decodable {
    /// A manoeuvre, and the stretch from there to the next one.
    public struct Step: Sendable, Equatable, Decodable {
        /// In English.
        public let instruction: String
        /// Metres.
        public let distance: Double
        /// Seconds.
        public let expectedTravelTime: Double
        package let latitude, longitude: Double

        package init(instruction: String, distance: Double, expectedTravelTime: Double, at point: Coordinate) {
            self.instruction = instruction
            self.distance = distance
            self.expectedTravelTime = expectedTravelTime
            (latitude, longitude) = (point.latitude, point.longitude)
        }

        /// Where the manoeuvre is made.
        public var coordinate: Coordinate { Coordinate(latitude: latitude, longitude: longitude) }
    }

    /// A GeoJSON LineString.
    package struct Line: Sendable, Equatable, Decodable {
        private enum CodingKeys: CodingKey { case coordinates }

        let points: [Coordinate]

        package init(from decoder: any Decoder) throws {
            let members = try decoder.container(keyedBy: CodingKeys.self)
            let positions = try members.decode([[Double]].self, forKey: .coordinates)
            points = positions.compactMap(Coordinate.init(geoJSON:))
            guard !points.isEmpty, points.count == positions.count else {
                throw DecodingError.dataCorruptedError(
                    forKey: .coordinates, in: members, debugDescription: "not a line on the Earth")
            }
        }
    }

    /// Its main roads, if they have names.
    public let name: String?
    /// Metres.
    public let distance: Double
    /// Seconds, without traffic.
    public let expectedTravelTime: Double
    public let steps: [Step]
    /// The credit that must be shown with the data.
    public let attribution: String
    private let geometry: Line

    package init(
        name: String?, distance: Double, expectedTravelTime: Double, geometry: Line, steps: [Step], attribution: String
    ) {
        self.name = name
        self.distance = distance
        self.expectedTravelTime = expectedTravelTime
        self.geometry = geometry
        self.steps = steps
        self.attribution = attribution
    }

    /// The line that it follows.
    public var coordinates: [Coordinate] { geometry.points }
}

extension Coordinate {
    /// Nil unless this is a longitude and a latitude.
    package init?(geoJSON position: [Double]) {
        guard position.count >= 2 else { return nil }
        self.init(latitude: position[1], longitude: position[0])
        guard isValid else { return nil }
    }
}
