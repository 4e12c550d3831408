import Geodesy
import LocationModel

/// Where the receivers really are: on a line from west to east, under way to a mooring or lying at it.
struct Boat {
    /// Metres east of the origin. Each is the centre of any region that holds it.
    static let moorings = [0.0, 150, 300, 700]
    static let regionRadius = 60.0
    private static let origin = Coordinate(latitude: 54.5, longitude: 10.25)
    private static let metresPerSecond = 12.0

    private(set) var mooring = 0.0
    private var start = 0.0
    private var departure = 0.0

    static func place(east: Double) -> Coordinate { origin.moved(east, toward: 90) }

    var arrival: Double { departure + abs(mooring - start) / Self.metresPerSecond }

    mutating func sail(to next: Double, now: Double) { (start, mooring, departure) = (east(at: now), next, now) }

    func location(at now: Double, timestamp: Timestamp, error: Double) -> Location {
        var location = Location(timestamp: timestamp, coordinate: Self.place(east: east(at: now) + error))
        location.speed = now < arrival ? Self.metresPerSecond : 0
        location.course = now < arrival ? (mooring > start ? 90 : 270) : nil
        return location
    }

    func east(at now: Double) -> Double {
        now < arrival ? start + (mooring - start) * (now - departure) / (arrival - departure) : mooring
    }
}
