import LocationModel

/// A moment on a clock that never jumps and that counts through suspend.
package struct Uptime: Sendable, Comparable {
    package var seconds: Double

    package init(seconds: Double) { self.seconds = seconds }

    package static func < (left: Uptime, right: Uptime) -> Bool { left.seconds < right.seconds }
    package static func + (start: Uptime, seconds: Double) -> Uptime { Uptime(seconds: start.seconds + seconds) }
    package static func - (end: Uptime, start: Uptime) -> Double { end.seconds - start.seconds }
}

/// Both clocks, read by the shell and passed to whatever decides.
package struct Now: Sendable {
    package var uptime: Uptime
    /// The system clock, which may be wrong by years on a board with no battery.
    package var wall: Timestamp

    package init(uptime: Uptime, wall: Timestamp) {
        self.uptime = uptime
        self.wall = wall
    }
}
