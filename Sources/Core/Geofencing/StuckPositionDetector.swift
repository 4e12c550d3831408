import LocationModel
import LocationSupport
import Positioning

/// Notices a position that stays the same in every digit although the receiver says that it is under way.
struct StuckPositionDetector {
    /// Some receivers hold their position below walking speed, and repeat their last speed for a while after stopping.
    private static let leastSpeedInMetersPerSecond = 2.0
    private static let longestInSeconds = 60.0

    private var held: (place: Coordinate, since: Uptime)?

    mutating func isStuck(_ fix: Fix) -> Bool {
        guard fix.location.speed ?? 0 >= Self.leastSpeedInMetersPerSecond, fix.location.quality != .simulated else {
            held = nil
            return false
        }
        if let held, held.place == fix.location.coordinate { return fix.arrival - held.since > Self.longestInSeconds }
        held = (fix.location.coordinate, fix.arrival)
        return false
    }
}
