import LocationModel

/// One thing in a user's map file.
package struct Feature: Sendable, Equatable {
    /// Degrees by which rounding in another program may have put a latitude past a pole.
    private static let poleTolerance = 1e-9

    package var name: String?
    /// Where it stands in the file, such as `line 12`.
    package var place: String
    package var points: [Coordinate] = []
    package var lines: [[Coordinate]] = []
    package var polygons: [Polygon] = []
    /// By lower-case name.
    package var properties: [String: String] = [:]
    /// Why its geometry cannot be used.
    package var problem: String?
    /// True if its `problem` also leaves open which names it has.
    package var mayStandForAny = false
    /// The file that a KML `NetworkLink` names. Its `problem` stands unless that file is read in its place.
    package var link: String?

    package init(place: String) { self.place = place }

    /// Bounds the memory that a file can take.
    package static func check(count: Int, limit: Int) throws(FileFault) {
        guard count > limit else { return }
        throw FileFault("it has more than the limit of \(limit) rows or features; split it, and leave out the rest")
    }

    /// Notes a position that is not on the Earth. Longitudes past 180 are how some files cross the antimeridian.
    package mutating func coordinate(longitude: Double, latitude: Double) -> Coordinate {
        if !(abs(latitude) <= 90 + Self.poleTolerance) {
            problem =
                problem
                ?? "latitude \(latitude) is not within ±90; the file must be in WGS84 degrees, and its columns not swapped"
        } else if !(abs(longitude) <= 360) {
            problem = problem ?? "longitude \(longitude) is not within ±180; the file must be in WGS84 degrees"
        }
        return Coordinate(latitude: min(max(latitude, -90), 90), longitude: longitude)
    }

    /// Closes rings that the file left open.
    package mutating func addPolygon(_ rings: [[Coordinate]]) {
        let closed = rings.map { $0.first == $0.last ? $0 : $0 + $0.prefix(1) }
        if closed.isEmpty || closed.contains(where: { $0.count < 4 }) {
            problem = problem ?? "a ring has fewer than three corners"
        }
        polygons.append(Polygon(rings: closed))
    }
}
