import Geodesy
import LocationModel

/// Where the receiver has come to rest. It is stored at once, since a vehicle may cut the power soon after it stops.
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
    /// Seconds that a rest must last to be a visit.
    package static let shortestVisit = 300.0
    /// Seconds away that end a visit.
    private static let timeToLeave = 15.0
    /// Seconds away that end a rest which is no visit yet.
    private static let timeToLeaveRest = 4.0
    /// Seconds of standing still that begin a rest.
    private static let timeToRest = 2.0
    /// The same for fixes without a speed, where it takes longer to tell standing from walking.
    private static let timeToRestWithoutSpeed = 10.0
    /// Metres that the fixes of a standing receiver may drift in that time, however accurate they are.
    private static let leastDrift = 10.0
    /// They may also drift this many times their accuracy.
    private static let driftAccuracyMultiple = 2.0
    /// Metres that a vehicle may have gone before its receiver has a fix again, and the m/s that it is taken to have had.
    private static let longestUnseenDrive = 3000.0
    private static let unseenSpeed = 3.0

    package private(set) var rest: Rest?
    private var slowing: (coordinate: Coordinate, timestamp: Timestamp)?
    private var awaySince: Timestamp?

    package init(rest: Rest?) { self.rest = rest }

    /// Follows a clock that has leapt.
    package mutating func shiftTimes(by step: ClockStep) {
        rest = rest.map { Rest(place: $0.place, arrival: step.shifted($0.arrival), isVisit: $0.isVisit) }
        slowing = slowing.map { ($0.coordinate, step.shifted($0.timestamp)) }
        awaySince = awaySince.map(step.shifted)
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
        let distance = current.place.distance(to: location.coordinate)
        guard distance > MotionEstimator.nearby + step.fix.leeway else {
            awaySince = nil
            // A time counts only once a second fix has borne it out.
            guard !current.isVisit, step.fix.continuesPath else { return nil }
            current.isVisit = location.timestamp - current.arrival >= Self.shortestVisit
            rest = location.timestamp < current.arrival ? nil : current
            return current.isVisit ? (current, nil) : nil
        }
        let departure = awaySince ?? location.timestamp
        awaySince = departure
        // The next stop may begin while this one is still being left.
        settle(location, mayRest: false)
        // The stay may have passed with no fix, as when a van's board is off while it is parked.
        if !current.isVisit, step.fix.continuesPath, distance <= Self.longestUnseenDrive,
            departure - current.arrival >= Self.shortestVisit + distance / Self.unseenSpeed
        {
            current.isVisit = true
            rest = current
            return (current, nil)
        }
        guard location.timestamp - departure >= (current.isVisit ? Self.timeToLeave : Self.timeToLeaveRest) else {
            return nil
        }
        (rest, awaySince) = (nil, nil)
        settle(location)
        return current.isVisit ? (current, max(departure, current.arrival)) : nil
    }

    private mutating func settle(_ location: Location, mayRest: Bool = true) {
        guard location.speed ?? 0 < MotionEstimator.standingSpeed else {
            slowing = nil
            return
        }
        let drift = max(Self.leastDrift, Self.driftAccuracyMultiple * (location.horizontalAccuracy ?? 0))
        guard let start = slowing,
            start.coordinate.distance(to: location.coordinate) <= drift
        else {
            slowing = (location.coordinate, location.timestamp)
            return
        }
        let needed = location.speed == nil ? Self.timeToRestWithoutSpeed : Self.timeToRest
        guard mayRest, location.timestamp - start.timestamp >= needed else { return }
        (rest, slowing) = (Rest(place: location.coordinate, arrival: start.timestamp), nil)
    }
}
