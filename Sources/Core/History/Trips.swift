import Geodesy
import LocationModel
import Motion

/// A way from one long stay to the next.
package struct Trip: Equatable {
    package struct Stop: Equatable {
        package let place: Coordinate
        package let arrival: Timestamp
        package let departure: Timestamp
    }

    /// Seconds within `stayRadius` that make a stop, and that end a trip.
    private static let shortestStop = 180.0
    private static let longestStop = 900.0
    /// Metres. The first holds a boat's swing; within the second the receiver has arrived, or not yet left.
    private static let stayRadius = 100.0
    private static let arrivalRadius = 15.0
    /// Metres from its start that a trip must get.
    private static let leastReach = 200.0
    /// m/s. A gap that was crossed faster is a tunnel, and a slower one was spent with the power off.
    private static let slowestPassage = 1.0

    /// A step of at most so many seconds is a jump if it is longer than the speeds allow, with this much to spare.
    private static let jump = (seconds: 5.0, spareMetres: 50.0, spareSpeed: 15.0)
    /// m/s, for a receiver that tells none.
    private static let assumedSpeed = 40.0

    package let start: Location
    package let end: Location
    /// Metres, without the wander during stops.
    package let distance: Double
    package let stops: [Stop]

    /// `points` are those of the history, oldest first.
    package static func all(in points: [Location]) -> [Trip] {
        let points = withoutJumps(points.filter { $0.assumedAccuracy <= Usability.worstAccuracy })
        var trips: [Trip] = []
        var (start, next, distance, stops) = (0, 0, 0.0, [Stop]())
        func travel(to index: Int) {
            for at in next..<index { distance += points[at].coordinate.distance(to: points[at + 1].coordinate) }
        }
        func finish(at end: Int) {
            guard points[start...end].contains(where: { $0.isFarther(than: leastReach, from: points[start]) }) else {
                return
            }
            trips.append(Trip(start: points[start], end: points[end], distance: distance, stops: stops))
        }
        for stay in stays(in: points) {
            let (arrival, departure) = (points[stay.lowerBound], points[stay.upperBound])
            travel(to: stay.lowerBound)
            next = stay.upperBound
            let isAtEitherEnd = stay.lowerBound == start || next == points.count - 1
            if departure.timestamp - arrival.timestamp >= longestStop || isAtEitherEnd {
                finish(at: stay.lowerBound)
                (start, distance, stops) = (next, 0, [])
            } else {
                distance += arrival.coordinate.distance(to: departure.coordinate)
                stops.append(
                    Stop(place: arrival.coordinate, arrival: arrival.timestamp, departure: departure.timestamp))
            }
        }
        guard !points.isEmpty else { return [] }
        travel(to: points.count - 1)
        finish(at: points.count - 1)
        return trips
    }

    /// Leaves out what follows a jump, until the receiver is back or could have got there.
    private static func withoutJumps(_ points: [Location]) -> [Location] {
        var (kept, isAway) = ([Location](), false)
        for point in points {
            if let last = kept.last, case let seconds = point.timestamp - last.timestamp,
                isAway || seconds <= jump.seconds
            {
                let speed = max(last.speed ?? assumedSpeed, point.speed ?? assumedSpeed)
                isAway = point.isFarther(than: jump.spareMetres + (2 * speed + jump.spareSpeed) * seconds, from: last)
            }
            if !isAway { kept.append(point) }
        }
        return kept
    }

    /// From the point of arrival to that of departure, in order. Those that touch are joined.
    private static func stays(in points: [Location]) -> [ClosedRange<Int>] {
        var stays: [ClosedRange<Int>] = []
        var first = 0
        while first < points.count - 1 {
            guard let found = stay(from: first, in: points) else {
                first += 1
                continue
            }
            let joins = stays.last.map { last in
                !points[last.upperBound...found.lowerBound].contains {
                    $0.isFarther(than: stayRadius, from: points[last.upperBound])
                }
            }
            stays.append((joins == true ? stays.removeLast() : found).lowerBound...found.upperBound)
            first = found.upperBound
        }
        return stays
    }

    private static func stay(from first: Int, in points: [Location]) -> ClosedRange<Int>? {
        let (here, next) = (points[first], points[first + 1])
        let pause = next.timestamp - here.timestamp
        if pause >= longestStop || (pause >= shortestStop && !next.isFarther(than: pause * slowestPassage, from: here))
        {
            return first...first + 1
        }
        let end = points[first...].firstIndex { $0.isFarther(than: stayRadius, from: here) } ?? points.count
        let duration = points[end - 1].timestamp - here.timestamp
        guard duration >= shortestStop else { return nil }
        // The circle also holds the way in and the way out, so the place is where the receiver was at half time.
        let place = points[first..<end].last { $0.timestamp - here.timestamp <= duration / 2 } ?? here
        let there = (first..<end).filter { !points[$0].isFarther(than: arrivalRadius, from: place) }
        guard let arrival = there.first, let departure = there.last,
            points[departure].timestamp - points[arrival].timestamp >= shortestStop
        else { return nil }
        return arrival...departure
    }
}

extension Location {
    fileprivate func isFarther(than metres: Double, from other: Location) -> Bool {
        coordinate.distance(to: other.coordinate) > metres
    }

    /// Whether nothing was recorded between that point of the history and this one, so that no line may join them.
    package func followsGap(after earlier: Location) -> Bool {
        timestamp - earlier.timestamp
            > (isFarther(than: 10, from: earlier) ? PathThinner.movingInterval : PathThinner.restingInterval)
    }
}
