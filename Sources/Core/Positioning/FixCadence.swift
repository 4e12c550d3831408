import LocationModel
import LocationSupport

/// Learns how often a stream of fixes comes, and so when it has a gap or is lost.
package struct FixCadence: Sendable {
    /// An interval is a gap if it is longer than both of these.
    private static let gapInSeconds = 10.0
    private static let gapInPeriods = 3.0
    /// The fix is lost after the longer of these, which is just after the second fix in a row has failed to come.
    private static let lossInSeconds = 2.25
    private static let lossInPeriods = 2.25

    /// The period by the fixes' timestamps and by their arrival. The two differ in a replay at another speed.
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

    /// Whether this fix continues the path of the last one: no step back in time, and no gap.
    @discardableResult
    package mutating func note(_ timestamp: Timestamp, at arrival: Uptime) -> Bool {
        defer { (lastTimestamp, lastArrival) = (timestamp, arrival) }
        guard let lastTimestamp, let lastArrival, timestamp >= lastTimestamp else { return false }
        let interval = timestamp - lastTimestamp
        let isGap = interval > Self.gapInSeconds && interval > Self.gapInPeriods * stamped.seconds
        stamped.note(interval)
        arriving.note(arrival - lastArrival)
        return !isGap
    }

    /// When the fix counts as lost, unless another comes.
    package var lostAt: Uptime? { lastArrival.map { $0 + max(Self.lossInPeriods * period, Self.lossInSeconds) } }

    package func isTracking(at now: Uptime) -> Bool { lostAt.map { now < $0 } ?? false }

    package mutating func forgetLastFix() { (lastTimestamp, lastArrival) = (nil, nil) }
}
