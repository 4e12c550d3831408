import Geodesy
import LocationModel
import LocationSupport

/// Chooses the fixes that a tracker reports: by time, distance and change of course, whichever comes first.
package struct ReportFilter {
    /// Below this speed, or within this distance of the last report, a change of course is the receiver's noise.
    private static let turningSpeed = 1.0
    private static let turningDistanceInMeters = 10.0

    package var intervalInSeconds = 60.0
    package var distanceInMeters = 100.0
    package var angleInDegrees = 30.0
    private var last: Location?
    private var withheld: Location?

    package init() {}

    package mutating func passes(_ fix: Location) -> Bool {
        let isDue = last.map { isNews(fix, after: $0) } ?? true
        (last, withheld) = isDue ? (fix, nil) : (last, fix)
        return isDue
    }

    /// The next fix passes.
    package mutating func reset() { last = nil }

    /// The last fix before a loss, unless it was reported. It tells where a vehicle went into a garage.
    package mutating func takeLastFix() -> Location? {
        reset()
        return withheld.take()
    }

    private func isNews(_ fix: Location, after last: Location) -> Bool {
        let (seconds, distance) = (fix.timestamp - last.timestamp, last.coordinate.distance(to: fix.coordinate))
        if seconds < 0 || seconds >= intervalInSeconds || distance >= distanceInMeters { return true }
        guard let course = fix.course, fix.speed ?? 0 >= Self.turningSpeed, distance >= Self.turningDistanceInMeters
        else { return false }
        // Setting off counts as a turn.
        guard let before = last.course, last.speed ?? 0 >= Self.turningSpeed else { return true }
        return abs((course - before).signedDegrees) >= angleInDegrees
    }
}
