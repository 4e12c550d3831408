import LocationSupport
import Positioning

/// Tells whether the peer is a gpsd, and whether it has a device that sends data.
package struct GPSDHealth: Sendable {
    package enum Verdict: Sendable { case undecided, notGPSD, noDevice, silent, fine }

    /// gpsd has no heartbeat, so one that has sent no line for this long is asked for its devices.
    private static let probeAfterInSeconds = 2.0
    /// A peer that has sent no line for this long, although it was asked, is given up.
    private static let deadAfterInSeconds = 15.0

    private var lastLine: Uptime
    /// The last report from a device or, if that is later, when gpsd got its first device or lost its last.
    private var lastReport: Uptime
    /// Nil until gpsd has listed its devices.
    package private(set) var hasDevice: Bool?

    init(opened: Uptime) { (lastLine, lastReport) = (opened, opened) }

    mutating func noteLine(isReport: Bool, at now: Uptime) {
        lastLine = now
        if isReport { lastReport = now }
    }

    mutating func note(hasDevice: Bool, at now: Uptime) {
        if hasDevice != self.hasDevice { (self.hasDevice, lastReport) = (hasDevice, now) }
    }

    package func needsProbe(at now: Uptime) -> Bool { now - lastLine >= Self.probeAfterInSeconds }
    package func isDead(at now: Uptime) -> Bool { now - lastLine >= Self.deadAfterInSeconds }

    /// When the verdict turns bad if no report comes or, once it has, when to probe again.
    package func nextCheck(after now: Uptime) -> Uptime {
        let due = lastReport + StreamHealth.silenceTimeout
        return due > now ? due : now + StreamHealth.silenceTimeout
    }

    package func verdict(at now: Uptime) -> Verdict {
        let isQuiet = now - lastReport >= StreamHealth.silenceTimeout
        guard let hasDevice else { return isQuiet ? .notGPSD : .undecided }
        return !hasDevice ? .noDevice : isQuiet ? .silent : .fine
    }
}
