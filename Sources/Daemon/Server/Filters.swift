import Geodesy
import LocationModel
import LocationProtocol
import LocationSupport

/// Decides which fixes one subscription gets.
struct LocationFilter {
    enum Verdict { case pass, inaccurate, redundant }

    private let options: SubscriptionOptions
    private var lastPlace: Coordinate?
    private var lastTime: Timestamp?

    init(_ options: SubscriptionOptions) { self.options = options }

    mutating func judge(_ location: Location, continuesPath: Bool) -> Verdict {
        if !continuesPath { lastTime = nil }
        guard location.assumedAccuracy <= options.desiredAccuracy ?? .infinity else { return .inaccurate }
        // Some receivers' clocks wander by a few milliseconds, which must not cost a whole period.
        let interval = options.minimumInterval - min(0.011, options.minimumInterval / 50)
        if interval > 0, let lastTime, location.timestamp - lastTime < interval { return .redundant }
        if options.distanceFilter > 0, let lastPlace,
            lastPlace.distance(to: location.coordinate) < options.distanceFilter
        {
            return .redundant
        }
        (lastPlace, lastTime) = (location.coordinate, location.timestamp)
        return .pass
    }
}

/// Decides which headings one subscription gets.
struct HeadingFilter {
    private let degrees: Double
    private var last: Heading?

    init(degrees: Double) { self.degrees = degrees }

    mutating func passes(_ heading: Heading) -> Bool {
        // Another source, or the first true heading, is news even if the number is the same.
        if let last, last.source == heading.source, (last.trueHeading == nil) == (heading.trueHeading == nil),
            let before = last.trueHeading ?? last.magneticHeading,
            let after = heading.trueHeading ?? heading.magneticHeading,
            abs((after - before).signedDegrees) < degrees - 1e-9
        {
            return false
        }
        last = heading
        return true
    }

    mutating func reset() { last = nil }
}
