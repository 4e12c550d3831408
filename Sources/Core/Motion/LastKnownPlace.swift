import Geodesy
import LocationModel
import LocationSupport
import Positioning

/// The last fix, as it is stored for the time after a restart.
package struct LastKnownPlace: Sendable, Equatable, Codable {
    /// Seconds by which the two clocks may have drifted apart within one boot.
    private static let clockTolerance = 2.0
    /// It is stored anew once the device has moved this many metres, or after this many seconds.
    private static let notableDistance = 50.0
    private static let longestInterval = 1800.0

    package let location: Location
    /// Both clocks at its arrival.
    private let wall: Timestamp
    private let uptime: Double
    /// Whether the location's own time is that of the world, which in a replay it is not.
    private let isLive: Bool

    private enum CodingKeys: String, CodingKey {
        case location = "location"
        case wall = "wall"
        case uptime = "uptime"
        case isLive = "isLive"
    }

    package init(_ fix: Fix, now: Now) {
        let age = fix.age(at: now.uptime)
        (location, wall, uptime, isLive) = (fix.location, now.wall + -age, now.uptime.seconds - age, fix.isLive)
    }

    package var isValid: Bool { location.coordinate.isValid && uptime.isFinite }

    package func isWorthStoring(over stored: LastKnownPlace) -> Bool {
        abs(wall - stored.wall) >= Self.longestInterval || location.floor != stored.location.floor
            || location.source != stored.location.source
            || stored.location.coordinate.distance(to: location.coordinate) >= Self.notableDistance
    }

    /// Nil while the system's clock is earlier than the fix, as on a board without a battery until the network sets it.
    package func age(at now: Now) -> Double? {
        let (byWall, byUptime) = (now.wall - wall, now.uptime.seconds - uptime)
        if byUptime >= 0, abs(byWall - byUptime) <= Self.clockTolerance { return byUptime }
        // If the system's clock was behind then, the receiver knew better.
        let age = isLive ? min(byWall, now.wall - location.timestamp) : byWall
        return age >= 0 ? age : nil
    }
}
