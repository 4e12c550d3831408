import Geodesy
import LocationModel
import LocationProtocol
import LocationSupport
import Positioning

/// Decides which fixes one subscription gets.
package struct LocationFilter {
    package enum Verdict {
        case pass, withhold
        /// The first of a run of inaccurate fixes, which is worth an error.
        case becameInaccurate
    }

    /// Some receivers' clocks wander by a few milliseconds, which must not cost a whole period. So a fix may be this
    /// many seconds early, but no more than this share of the interval.
    private static let clockWander = 0.011
    private static let largestWanderShare = 0.02

    package let options: SubscriptionOptions
    private var lastPlace: Coordinate?
    private var lastTime: Timestamp?
    private var isInaccurate = false

    package init(_ options: SubscriptionOptions) { self.options = options }

    package mutating func judge(_ fix: Fix) -> Verdict {
        if !fix.continuesPath { lastTime = nil }
        guard isAccurateEnough(fix) else {
            defer { isInaccurate = true }
            return isInaccurate ? .withhold : .becameInaccurate
        }
        let (place, time) = (fix.location.coordinate, fix.location.timestamp)
        let interval =
            options.minimumInterval - min(Self.clockWander, options.minimumInterval * Self.largestWanderShare)
        if interval > 0, let lastTime, time - lastTime < interval { return .withhold }
        if options.distanceFilter > 0, let lastPlace, lastPlace.distance(to: place) < options.distanceFilter {
            return .withhold
        }
        (lastPlace, lastTime, isInaccurate) = (place, time, false)
        return .pass
    }

    /// Whether a new subscriber gets the last fix. An old one that is inaccurate is no reason for an error.
    package mutating func passes(cached fix: Fix) -> Bool { isAccurateEnough(fix) && judge(fix) == .pass }

    private func isAccurateEnough(_ fix: Fix) -> Bool {
        options.desiredAccuracy.map { fix.location.assumedAccuracy <= $0 } ?? true
    }
}

/// Decides which headings one subscription gets.
package struct HeadingFilter {
    /// Degrees by which a difference that is exactly the filter's may come out short in floating point.
    private static let roundingError = 1e-9

    private let degrees: Double
    private var last: Heading?

    package init(degrees: Double) { self.degrees = degrees }

    package mutating func passes(_ heading: Heading) -> Bool {
        // Another source, or the first true heading, is news even if the number is the same.
        if let last, last.source == heading.source, (last.trueHeading == nil) == (heading.trueHeading == nil),
            let before = last.trueHeading ?? last.magneticHeading,
            let after = heading.trueHeading ?? heading.magneticHeading,
            abs((after - before).signedDegrees) < degrees - Self.roundingError
        {
            return false
        }
        last = heading
        return true
    }

    package mutating func reset() { last = nil }
}

/// Decides which statuses one subscription gets.
package struct StatusFilter {
    private var last: Status?

    package init() {}

    /// The counters and the grade of the fix always move, and that is no news.
    package mutating func isNews(_ status: Status) -> Bool {
        var compared = status
        (compared.horizontalAccuracy, compared.quality) = (nil, nil)
        compared.sources = status.sources?.map { source in
            var source = source
            (source.sentences, source.corruptSentences, source.discardedBytes) = (nil, nil, nil)
            source.correctionAge = nil
            return source
        }
        defer { last = compared }
        return compared != last
    }
}
