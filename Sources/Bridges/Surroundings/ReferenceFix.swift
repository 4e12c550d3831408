import Geodesy
import Glibc
import LocationModel
import LocationSupport
import Positioning

/// The daemon's last fix, while it is good enough to learn the surroundings by.
package struct ReferenceFix {
    /// Seconds for which a fix tells where a scan was made.
    package static let lifetime = 2.5
    /// Metres: for the fix, and with the way that is gone during a scan of these seconds.
    private static let worstAccuracy = 25.0
    private static let worstBlur = 100.0
    private static let scanTime = 4.0
    /// A fix that has come faster than these m/s, beyond these metres, may be a stray.
    private static let topSpeed = 100.0
    private static let scatter = 50.0

    /// Whether `fixed:` is where the machine stands. Beside a receiver it is only a fallback.
    package var isFixedPlaceTrue = false
    private let takesReplays: Bool
    private var last: (fix: Location, arrival: Uptime, isJump: Bool)?

    /// A replay's places are not those of this machine's radio.
    package init(takesReplays: Bool) { self.takesReplays = takesReplays }

    package mutating func note(_ fix: Location, now: Uptime) {
        let source = fix.source ?? ""
        // What was learned must not teach itself, and `locationctl simulate` moves nothing.
        let isMadeUp =
            fix.isFromSurroundings || (fix.quality == .simulated && source.hasPrefix(SourceAddress.providerPrefix))
        guard !isMadeUp, fix.isMeasured, fix.assumedAccuracy <= Self.worstAccuracy,
            takesReplays || !source.hasPrefix("replay:"), isFixedPlaceTrue || source != "fixed"
        else { return forget() }
        let isJump = last.map {
            let seconds = max(now - $0.arrival, abs(fix.timestamp - $0.fix.timestamp))
            return $0.fix.coordinate.distance(to: fix.coordinate) > Self.scatter + Self.topSpeed * seconds
        }
        last = (fix, now + -(fix.age ?? 0), isJump ?? false)
    }

    package mutating func forget() { last = nil }

    /// Where and when a scan that ends now was made; nil if that is not known.
    package func place(at now: Uptime) -> (spot: Spot, time: Timestamp)? {
        guard let (fix, arrival, isJump) = last, !isJump, now - arrival <= Self.lifetime else { return nil }
        let accuracy = hypot(fix.assumedAccuracy, (fix.speed ?? 0) * Self.scanTime)
        guard accuracy <= Self.worstBlur else { return nil }
        return (Spot(fix.coordinate, accuracy: accuracy, floor: fix.floor), fix.timestamp)
    }
}
