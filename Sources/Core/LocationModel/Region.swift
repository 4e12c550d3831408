/// An area whose boundary the daemon watches.
public struct Region: Sendable, Hashable {
    public struct State: ProtocolWord {
        public let rawValue: String
        public init(rawValue: String) { self.rawValue = rawValue }

        public static let inside = Self(rawValue: "inside")
        public static let outside = Self(rawValue: "outside")
        public static let unknown = Self(rawValue: "unknown")
    }

    /// The state that raises an alarm.
    public enum AlarmSide: String, Sendable, CaseIterable, Codable { case outside, inside }

    package enum Shape: Sendable, Hashable {
        case circle(center: Coordinate, radius: Double)
        case polygons([Polygon])
    }

    /// In metres. It is the distance from pole to pole, so a larger circle would hold the whole Earth.
    package static let largestRadius = 20_000_000.0

    /// 1 to 256 bytes.
    public var identifier: String
    package var shape: Shape
    public var notifyOnEntry = true
    public var notifyOnExit = true
    /// Metres past the boundary that a fix must lie. If nil it follows the fix's accuracy.
    public var margin: Double?
    /// Seconds that a fix must stay there. If nil the daemon's rule decides.
    public var confirmTime: Double?
    /// Seconds after entry for one `dwell` event.
    public var dwellTime: Double?
    /// Metres. Fixes with a worse accuracy decide nothing for this region.
    public var requiredAccuracy: Double?
    /// Seconds without a fix that is good enough for this region before `degraded`. If nil it is 30.
    public var blindTime: Double?
    /// Seconds after an acknowledgement until an alarm whose cause lasts is raised again. If nil it is 300.
    public var snoozeTime: Double?
    /// Raises an alarm in that state, and after `blindTime` without a fix. The region must be persistent.
    public var alarm: AlarmSide?
    /// If false the region ends with the connection that added it.
    public var persistent = true

    package init(identifier: String, shape: Shape) {
        self.identifier = identifier
        self.shape = shape
    }

    public init(identifier: String, center: Coordinate, radius: Double) {
        self.init(identifier: identifier, shape: .circle(center: center, radius: radius))
    }

    public init(identifier: String, polygons: [Polygon]) {
        self.init(identifier: identifier, shape: .polygons(polygons))
    }

    /// Nil unless the region is a circle.
    public var circle: (center: Coordinate, radius: Double)? {
        if case .circle(let center, let radius) = shape { (center, radius) } else { nil }
    }

    /// Nil unless the region is made of polygons.
    public var polygons: [Polygon]? {
        if case .polygons(let polygons) = shape { polygons } else { nil }
    }
}

/// An outline and its holes. Edges are straight in longitude and latitude.
public struct Polygon: Sendable, Hashable, Codable {
    /// The outline, then the holes. Each ring ends where it starts.
    public var rings: [[Coordinate]]

    public init(rings: [[Coordinate]]) { self.rings = rings }
}

extension Region: Identifiable {
    public var id: String { identifier }
}
