import LocationModel
import LocationSupport

/// Learns how often a stream of fixes comes, and so when it has a gap or is lost.
package struct FixCadence: Sendable {
    /// By the fixes' own time, and by their arrival: a replay runs at any speed.
    private var stamped = Period()
    private var arriving = Period()
    private var lastTimestamp: Timestamp?
    package private(set) var lastArrival: Uptime?

    /// The median of the last three intervals, which one gap or one burst cannot move.
    private struct Period {
        private var intervals = SIMD3<Double>(repeating: 1)

        var seconds: Double { intervals.sum() - intervals.min() - intervals.max() }

        mutating func note(_ interval: Double) { intervals = SIMD3(min(interval, 1e6), intervals.x, intervals.y) }
    }

    package init() {}

    /// Seconds between arrivals.
    package var period: Double { arriving.seconds }

    /// Whether this fix continues the path of the last one: no step back, and no gap over 10 s and three periods.
    @discardableResult
    package mutating func note(_ timestamp: Timestamp, at arrival: Uptime) -> Bool {
        defer { (lastTimestamp, lastArrival) = (timestamp, arrival) }
        guard let lastTimestamp, let lastArrival, timestamp >= lastTimestamp else { return false }
        let interval = timestamp - lastTimestamp
        let isGap = interval > 10 && interval > 3 * stamped.seconds
        stamped.note(interval)
        arriving.note(arrival - lastArrival)
        return !isGap
    }

    /// One missed fix is forgiven, and the second is not.
    package var lostAt: Uptime? { lastArrival.map { $0 + max(2.25 * period, 2.25) } }

    package func isTracking(at now: Uptime) -> Bool { lostAt.map { now < $0 } ?? false }

    package mutating func forgetLastFix() { (lastTimestamp, lastArrival) = (nil, nil) }
}
