import LocationModel
import LocationSupport
import Positioning

/// Seconds that pass with the uptime, or with the fixes' timestamps where those run faster, as in a replay.
///
/// A timestamp that does not follow the last one by about the usual step counts as one step. In a fast stream it may be
/// the end of a gap, so the fix is held back until the next one shows whether it was wrongly dated.
struct StreamTime {
    struct Reading {
        let fix: Fix
        let time: Double
        /// Seconds after which the next fix is overdue.
        let allowance: Double
    }

    /// A fix is overdue when it is late by half a period, and by at least this many seconds.
    private static let leastLateness = 0.5
    /// Seconds by which fixes may come late and then catch up, without that time counting twice.
    private static let jitter = 0.5
    /// A held fix waits this many seconds for the next, beyond one period.
    private static let holdTime = 0.25
    /// A live stream is fast if its timestamps run at more than this many times the uptime.
    private static let fastPace = 2.0

    /// When to call `release`.
    private(set) var deadline: Uptime?
    /// How far this clock is ahead of the uptime.
    private var lead = 0.0
    private var lateness = 0.0
    private var last: Fix?
    /// The last timestamp, or what it should have been if it was out of step.
    private var trusted: Timestamp?
    /// Seconds between timestamps; nil until two have been in step.
    private var step: Double?
    private var isFast = false
    private var stray: Timestamp?
    private var held: Fix?

    static func allowance(forPeriod period: Double) -> Double { period + max(period / 2, leastLateness) }

    func time(at uptime: Uptime) -> Double { uptime.seconds + lead }
    func uptime(at time: Double) -> Uptime { Uptime(seconds: time - lead) }

    /// Oldest first: a fix that was held back, and this one unless it is held back in turn.
    mutating func note(_ fix: Fix) -> [Reading] {
        let stamp = fix.location.timestamp
        guard let before = trusted, fix.location.source == last?.location.source else {
            let readings = release()
            (trusted, step, stray, isFast) = (stamp, nil, nil, false)
            return readings + [read(fix, after: 0)]
        }
        var readings: [Reading] = []
        if let stray = stray.take(), stamp > stray, !isInStep(stamp - before) {
            readings = accept(stray, followedAfter: stamp - stray, inPlaceOf: before)
        } else {
            readings = release()
        }
        let interval = stamp - (trusted ?? before)
        if isInStep(interval) {
            if interval > 0 { (step, isFast) = (interval, interval > Self.fastPace * elapsed(until: fix)) }
            trusted = stamp
            return readings + [read(fix, after: interval)]
        }
        (stray, trusted) = (stamp, (trusted ?? before) + usualStep)
        guard isFast || !fix.isLive, interval > elapsed(until: fix) + Self.jitter else {
            return readings + [read(fix, after: usualStep)]
        }
        (held, deadline) = (fix, fix.arrival + (fix.period + Self.holdTime))
        return readings
    }

    /// Gives up waiting for the fix after a held one.
    mutating func release() -> [Reading] {
        deadline = nil
        return held.take().map { [read($0, after: usualStep)] } ?? []
    }

    private var usualStep: Double { step ?? 1 }

    private func isInStep(_ interval: Double) -> Bool {
        interval >= 0 && interval <= Self.allowance(forPeriod: usualStep)
    }

    private func elapsed(until fix: Fix) -> Double { fix.arrival - (last?.arrival ?? fix.arrival) }

    /// The stream has gone on from a timestamp that was out of step, so that was right.
    private mutating func accept(_ stray: Timestamp, followedAfter next: Double, inPlaceOf expected: Timestamp)
        -> [Reading]
    {
        let leap = stray - expected + usualStep
        // Until two timestamps have been in step, the very first may be the wrong one.
        let interval = step == nil ? min(leap, next) : leap
        if leap > 0 { step = min(leap, next) }
        (trusted, deadline) = (stray, nil)
        return held.take().map { [read($0, after: interval)] } ?? []
    }

    private mutating func read(_ fix: Fix, after interval: Double) -> Reading {
        let gain = interval - elapsed(until: fix) - lateness
        lead += max(gain, 0)
        (lateness, last) = (min(max(-gain, 0), Self.jitter), fix)
        return Reading(
            fix: fix, time: time(at: fix.arrival), allowance: Self.allowance(forPeriod: max(fix.period, usualStep)))
    }
}
