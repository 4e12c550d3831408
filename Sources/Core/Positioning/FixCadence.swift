import LocationModel
import LocationSupport

/// Learns how often a receiver's epochs come, with a fix or without, and so when its fixes have a gap or are lost.
@usableFromInline
package struct FixCadence: Sendable {
    /// The fix is lost after the longer of these, which is just after the second fix in a row has failed to come.
    private static let lossInSeconds = 2.25
    @usableFromInline package static let lossInPeriods = 2.25
    /// An interval as long as this is a gap or a wrong date, however often it comes.
    private static let longestPeriodInSeconds = 6 * 3600.0
    /// Sentences that gave no epoch stand for missed epochs if there are more of them than one epoch has, or if one
    /// came this long after the epoch before and this long before the next.
    private static let mostSentencesInEpoch = 5
    private static let afterEpochInSeconds = 0.9
    private static let beforeEpochInSeconds = 1.5
    /// A live source that has sent this many epochs in a row at shorter intervals than this is held to that pace. Longer
    /// ones are then dropouts of its link, however evenly they come.
    private static let epochsOfPace = 4
    private static let slowPeriodInSeconds = 8.0

    private let isLive: Bool
    private var quickEpochs = 0
    /// The period by the epochs' timestamps and by their arrival. The two differ in a replay at another speed.
    private var stamped = Period()
    private var arriving = Period()
    private var hasInterval = false
    private var backlog = Backlog()
    private var lastEpoch: (timestamp: Timestamp, arrival: Uptime)?
    private var lastFix: (timestamp: Timestamp, arrival: Uptime)?
    /// Since the last epoch: the sentences that gave none, and when the first came that cannot have belonged to it.
    private var strays: (count: Int, first: Uptime?) = (0, nil)

    package init(isLive: Bool = false) { self.isLive = isLive }

    /// Seconds between the arrivals of epochs.
    package var period: Double { arriving.seconds }

    /// Seconds by which the last epoch was older than its arrival, if the source is live.
    package var lag: Double { backlog.lag }

    /// Seconds after a fix at which it counts as lost.
    package var patience: Double { max(Self.lossInPeriods * period, Self.lossInSeconds) }

    /// Whether this fix continues the path of the last one: no step back in time, and no gap.
    @discardableResult
    package mutating func note(_ timestamp: Timestamp, at arrival: Uptime) -> Bool {
        let longest = stamped.longestInterval
        let continuesPath = lastFix.map { timestamp >= $0.timestamp && timestamp - $0.timestamp <= longest } ?? false
        noteEpoch(timestamp, at: arrival)
        lastFix = (timestamp, arrival)
        return continuesPath
    }

    /// For an epoch without a fix.
    package mutating func noteEpoch(_ timestamp: Timestamp, at arrival: Uptime) {
        defer { (lastEpoch, strays) = ((timestamp, arrival), (0, nil)) }
        guard let lastEpoch, timestamp >= lastEpoch.timestamp else {
            backlog = Backlog()
            return
        }
        let (interval, waited) = (timestamp - lastEpoch.timestamp, arrival - lastEpoch.arrival)
        let isCatchingUp = backlog.note(stamped: interval, waited: waited, at: arrival)
        let hasMissedEpochs =
            strays.count > Self.mostSentencesInEpoch
            || strays.first.map { arrival - $0 > Self.beforeEpochInSeconds } ?? false
        guard !hasMissedEpochs || interval <= stamped.seconds, interval < Self.longestPeriodInSeconds else { return }
        if quickEpochs < Self.epochsOfPace {
            if interval > 0 { quickEpochs = interval <= Self.slowPeriodInSeconds ? quickEpochs + 1 : 0 }
        } else if isLive, min(interval, waited) > Self.slowPeriodInSeconds {
            return
        }
        if hasInterval {
            stamped.note(interval)
            if !isCatchingUp { arriving.note(waited) }
        } else {
            // One interval may be a pause, so it counts only as far as both clocks show it.
            stamped.start(with: interval, estimate: min(interval, waited))
            arriving.start(with: waited, estimate: min(interval, waited))
            hasInterval = true
        }
    }

    /// For a position sentence that gave no epoch, because it was damaged or had no time.
    package mutating func noteStray(at arrival: Uptime) {
        guard let lastEpoch else { return }
        strays.count += 1
        if strays.first == nil, arrival - lastEpoch.arrival > Self.afterEpochInSeconds { strays.first = arrival }
    }

    /// When the fix counts as lost, unless another comes.
    package var lostAt: Uptime? { lastFix.map { $0.arrival + patience } }

    package func isTracking(at now: Uptime) -> Bool { lostAt.map { now < $0 } ?? false }

    package mutating func forgetLastFix() { (lastFix, lastEpoch) = (nil, nil) }
}
