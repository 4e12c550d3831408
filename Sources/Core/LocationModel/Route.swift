public struct TravelMode: ProtocolWord {
    public let rawValue: String
    public init(rawValue: String) { self.rawValue = rawValue }

    public static let driving = Self(rawValue: "driving")
    public static let walking = Self(rawValue: "walking")
    public static let cycling = Self(rawValue: "cycling")
    /// Buses and trains, with the walks between them.
    public static let transit = Self(rawValue: "transit")
    /// The shortest line, whatever lies in the way. It needs no server.
    public static let direct = Self(rawValue: "direct")

    package static let onRoads = [driving, walking, cycling]
    package static let all = onRoads + [transit, direct]
    package static let choices = all.map(\.rawValue).joined(separator: ", ")
}

/// One way from a place to another.
public struct Route: Sendable, Hashable, Codable {
    /// A manoeuvre, and the stretch from there to the next one.
    public struct Step: Sendable, Hashable, Codable {
        /// In English.
        public let instruction: String
        /// Metres.
        public let distance: Double
        /// Seconds. For a ride, the wait is part of it.
        public let expectedTravelTime: Double
        /// Nil unless this step is a ride.
        public let transit: Ride?
        package let latitude, longitude: Double

        public init(
            instruction: String, distance: Double, expectedTravelTime: Double, coordinate: Coordinate,
            transit: Ride? = nil
        ) {
            (self.instruction, self.distance, self.expectedTravelTime) = (instruction, distance, expectedTravelTime)
            (latitude, longitude, self.transit) = (coordinate.latitude, coordinate.longitude, transit)
        }

        /// Where the manoeuvre is made.
        public var coordinate: Coordinate { Coordinate(latitude: latitude, longitude: longitude) }
    }

    /// A stretch in one bus or train.
    public struct Ride: Sendable, Hashable, Codable {
        public let line: String?
        /// Where the vehicle says that it goes.
        public let headsign: String?
        /// The stops at which to get on and off.
        public let from, to: String
        public let departure, arrival: Timestamp?
        /// Those two, and all between them.
        public let stops: [Stop]

        public init(
            line: String?, headsign: String? = nil, from: String, to: String, departure: Timestamp?,
            arrival: Timestamp?,
            stops: [Stop] = []
        ) {
            (self.line, self.headsign, self.from, self.to) = (line, headsign, from, to)
            (self.departure, self.arrival, self.stops) = (departure, arrival, stops)
        }
    }

    public struct Stop: Sendable, Hashable, Codable {
        public let name: String
        public let time: Timestamp?
        package let latitude, longitude: Double

        public init(name: String, coordinate: Coordinate, time: Timestamp?) {
            (self.name, latitude, longitude, self.time) = (name, coordinate.latitude, coordinate.longitude, time)
        }

        public var coordinate: Coordinate { Coordinate(latitude: latitude, longitude: longitude) }
    }

    /// A GeoJSON LineString.
    package struct Line: Sendable, Hashable, Codable {
        private enum CodingKeys: CodingKey { case type, coordinates }

        package let points: [Coordinate]

        fileprivate init(_ points: [Coordinate]) { self.points = points }

        package init(from decoder: any Decoder) throws {
            let members = try decoder.container(keyedBy: CodingKeys.self)
            let positions = try members.decode([[Double]].self, forKey: .coordinates)
            points = positions.compactMap(Coordinate.init(geoJSON:))
            guard points.count == positions.count else {
                throw DecodingError.dataCorruptedError(
                    forKey: .coordinates, in: members, debugDescription: "not a line on the Earth")
            }
        }

        package func encode(to encoder: any Encoder) throws {
            var members = encoder.container(keyedBy: CodingKeys.self)
            try members.encode("LineString", forKey: .type)
            try members.encode(points.map { [$0.longitude, $0.latitude] }, forKey: .coordinates)
        }
    }

    /// Its main roads or its lines, if they have names.
    public let name: String?
    /// Metres.
    public let distance: Double
    /// Seconds, without traffic. It is 0 for a `direct` route, whose speed nobody knows.
    public let expectedTravelTime: Double
    /// For a `direct` route, the direction at its start, in degrees clockwise from true north.
    public let bearing: Double?
    public let steps: [Step]
    /// The credit that must be shown with the data.
    public let attribution: String
    private let geometry: Line

    public init(
        name: String? = nil, distance: Double, expectedTravelTime: Double, coordinates: [Coordinate],
        steps: [Step] = [],
        bearing: Double? = nil, attribution: String = ""
    ) {
        (self.name, self.distance, self.expectedTravelTime) = (name, distance, expectedTravelTime)
        (geometry, self.steps, self.bearing, self.attribution) = (Line(coordinates), steps, bearing, attribution)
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
