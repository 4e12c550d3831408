import LocationModel
import LocationSupport

/// None of these needs the daemon.
extension Coordinate {
    /// Unlike `isValid`, this takes a longitude past 180°, as polygons do.
    var isOnEarth: Bool { abs(latitude) <= 90 && abs(longitude) <= 360 }

    /// Metres along the shortest way.
    public func distance(to other: Coordinate) -> Double { Geodesic(from: self, to: other).distance }

    /// The direction in which that way starts, in degrees clockwise from true north. It is 0 to the same point.
    public func bearing(to other: Coordinate) -> Double { Geodesic(from: self, to: other).bearing ?? 0 }
}

extension Location {
    /// Metres along the ground.
    public func distance(from other: Location) -> Double { coordinate.distance(to: other.coordinate) }
}

extension Region {
    /// By its shape alone, with the boundary as inside. The daemon's state also weighs accuracy, margin and time.
    public func contains(_ point: Coordinate) -> Bool {
        switch shape {
        case .circle(let center, let radius): center.distance(to: point) <= radius
        case .polygons(let polygons): point.isOnEarth && polygons.contains { $0.covers(point) }
        }
    }
}
