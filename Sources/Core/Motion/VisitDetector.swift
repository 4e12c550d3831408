import Geodesy
import LocationModel

/// Where the receiver has come to rest. It is stored at once, since a vehicle's power goes with its engine.
package struct Rest: Sendable, Equatable, Codable {
    package let place: Coordinate
    package let arrival: Timestamp
    /// Whether it has lasted long enough to be a visit.
    package var isVisit = false

    private enum CodingKeys: String, CodingKey {
        case place = "place"
        case arrival = "arrival"
        case isVisit = "isVisit"
    }
}

/// Finds arrivals at, and departures from, places where the receiver stays a while.
package struct VisitDetector {
    package static let shortestVisit = 300.0
    private static let timeToLeave = 15.0

    package private(set) var rest: Rest?
    private var slowing: (coordinate: Coordinate, timestamp: Timestamp)?
    private var awaySince: Timestamp?

    package init(rest: Rest?) { self.rest = rest }

    /// Follows a clock that was set.
    package mutating func shiftTimes(by seconds: Double) {
        rest = rest.map { Rest(place: $0.place, arrival: $0.arrival + seconds, isVisit: $0.isVisit) }
    }

    /// The rest that just became a visit or, with `departure`, the visit that just ended.
    package mutating func process(_ step: Step) -> (rest: Rest, departure: Timestamp?)? {
        let location = step.location
        guard location.assumedAccuracy <= MotionEstimator.nearby else { return nil }
        if step.leg == nil { (slowing, awaySince) = (nil, nil) }
        guard var current = rest else {
            settle(location)
            return nil
        }
        guard current.place.distance(to: location.coordinate) > MotionEstimator.nearby + location.assumedAccuracy else {
            awaySince = nil
            guard !current.isVisit else { return nil }
            current.isVisit = location.timestamp - current.arrival >= Self.shortestVisit
            rest = location.timestamp < current.arrival ? nil : current
            return current.isVisit ? (current, nil) : nil
        }
        let departure = awaySince ?? location.timestamp
        awaySince = departure
        // The next stop may begin while this one is still being left.
        settle(location, mayRest: false)
        guard location.timestamp - departure >= (current.isVisit ? Self.timeToLeave : 4) else { return nil }
        (rest, awaySince) = (nil, nil)
        settle(location)
        return current.isVisit ? (current, max(departure, current.arrival)) : nil
    }

    private mutating func settle(_ location: Location, mayRest: Bool = true) {
        guard location.speed ?? 0 < 1 else {
            slowing = nil
            return
        }
        guard let start = slowing,
            start.coordinate.distance(to: location.coordinate) <= max(10, 2 * (location.horizontalAccuracy ?? 0))
        else {
            slowing = (location.coordinate, location.timestamp)
            return
        }
        // Without a speed it takes longer to tell standing from walking.
        guard mayRest, location.timestamp - start.timestamp >= (location.speed == nil ? 10 : 2) else { return }
        (rest, slowing) = (Rest(place: location.coordinate, arrival: start.timestamp), nil)
    }
}
