import LocationSupport

/// Tells by how much a live source's epochs are behind, from how their arrival and their own clock drift apart.
///
/// A late epoch may be the first of a backlog, or come from a sender whose clock paused with it. A backlog is read much
/// faster than it was made, so the lag holds only while epochs come that fast, and not for long.
package struct Backlog: Sendable {
    /// An epoch that is later than this may start a backlog. Waiting for the end of an epoch makes it less late.
    private static let lateInSeconds = 1.5
    /// Epochs are catching up while they come at more than this many times the pace of their clock.
    private static let catchUpSpeed = 2.0
    /// Any backlog is read within this time. A sender that goes on longer just runs faster than real time.
    private static let longestReadInSeconds = 1.0

    /// Seconds by which the last epoch was older than its arrival.
    package private(set) var lag = 0.0
    private var started = Uptime(seconds: 0)

    package init() {}

    /// Takes the seconds since the epoch before, by the source's clock and by arrival. Returns whether the epoch is
    /// catching up, and so says nothing of the pace at which epochs arrive.
    @discardableResult
    package mutating func note(stamped: Double, waited: Double, at now: Uptime) -> Bool {
        if stamped > 0, waited - stamped > Self.lateInSeconds {
            (lag, started) = (waited - stamped, now)
            return false
        }
        let isCatchingUp = lag > 0 && waited * Self.catchUpSpeed < stamped && now - started < Self.longestReadInSeconds
        lag = isCatchingUp ? max(lag + waited - stamped, 0) : 0
        return isCatchingUp
    }
}
