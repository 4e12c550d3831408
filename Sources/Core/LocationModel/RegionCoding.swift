/// In the form of the protocol's `addRegion`. Only the daemon checks the values.
extension Region: Codable {
    private enum CodingKeys: CodingKey {
        case identifier, latitude, longitude, radius, geometry, notifyOnEntry, notifyOnExit, margin, confirmTime
        case dwellTime, requiredAccuracy, blindTime, alarm, snoozeTime, persistent
    }

    private enum GeometryKeys: CodingKey { case type, coordinates }

    private static var amounts: [(CodingKeys, WritableKeyPath<Region, Double?>)] {
        [
            (.margin, \.margin), (.confirmTime, \.confirmTime), (.dwellTime, \.dwellTime),
            (.requiredAccuracy, \.requiredAccuracy), (.blindTime, \.blindTime), (.snoozeTime, \.snoozeTime),
        ]
    }

    private static var flags: [(CodingKeys, WritableKeyPath<Region, Bool>)] {
        [(.notifyOnEntry, \.notifyOnEntry), (.notifyOnExit, \.notifyOnExit), (.persistent, \.persistent)]
    }

    public init(from decoder: any Decoder) throws {
        let members = try decoder.container(keyedBy: CodingKeys.self)
        let identifier = try members.decode(String.self, forKey: .identifier)
        if members.contains(.geometry) {
            let geometry = try members.nestedContainer(keyedBy: GeometryKeys.self, forKey: .geometry)
            self.init(identifier: identifier, polygons: try Self.polygons(of: geometry))
        } else {
            let radius = try members.decode(Double.self, forKey: .radius)
            self.init(identifier: identifier, center: try Coordinate(from: decoder), radius: radius)
        }
        for (key, path) in Self.amounts { self[keyPath: path] = try members.decodeIfPresent(Double.self, forKey: key) }
        for (key, path) in Self.flags {
            self[keyPath: path] = try members.decodeIfPresent(Bool.self, forKey: key) ?? true
        }
        alarm = try members.decodeIfPresent(AlarmSide.self, forKey: .alarm)
    }

    public func encode(to encoder: any Encoder) throws {
        var members = encoder.container(keyedBy: CodingKeys.self)
        try members.encode(identifier, forKey: .identifier)
        try members.encodeIfPresent(circle?.center.latitude, forKey: .latitude)
        try members.encodeIfPresent(circle?.center.longitude, forKey: .longitude)
        try members.encodeIfPresent(circle?.radius, forKey: .radius)
        if let polygons {
            var geometry = members.nestedContainer(keyedBy: GeometryKeys.self, forKey: .geometry)
            try geometry.encode("MultiPolygon", forKey: .type)
            try geometry.encode(
                polygons.map { $0.rings.map { $0.map { [$0.longitude, $0.latitude] } } }, forKey: .coordinates)
        }
        for (key, path) in Self.amounts { try members.encodeIfPresent(self[keyPath: path], forKey: key) }
        for (key, path) in Self.flags { try members.encode(self[keyPath: path], forKey: key) }
        try members.encodeIfPresent(alarm, forKey: .alarm)
    }

    private static func polygons(of geometry: KeyedDecodingContainer<GeometryKeys>) throws -> [Polygon] {
        let parts =
            try geometry.decode(String.self, forKey: .type) == "Polygon"
            ? [geometry.decode([[[Double]]].self, forKey: .coordinates)]
            : geometry.decode([[[[Double]]]].self, forKey: .coordinates)
        guard parts.joined().joined().allSatisfy({ $0.count >= 2 }) else {
            throw DecodingError.dataCorruptedError(
                forKey: .coordinates, in: geometry, debugDescription: "not positions")
        }
        return parts.map { Polygon(rings: $0.map { $0.map { Coordinate(latitude: $0[1], longitude: $0[0]) } }) }
    }
}
