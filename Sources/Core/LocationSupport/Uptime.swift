import LocationModel

/// A moment on a clock that never jumps and that counts through suspend.
@usableFromInline
package struct Uptime: Sendable, Comparable {
    @usableFromInline package var seconds: Double

    @inlinable package init(seconds: Double) { self.seconds = seconds }

    @usableFromInline package static func < (left: Uptime, right: Uptime) -> Bool { left.seconds < right.seconds }
    @inlinable package static func + (start: Uptime, seconds: Double) -> Uptime {
        Uptime(seconds: start.seconds + seconds)
    }
    @inlinable package static func - (end: Uptime, start: Uptime) -> Double { end.seconds - start.seconds }
}

/// Both clocks, read by the shell and passed to whatever decides.
@usableFromInline
package struct Now: Sendable {
    @usableFromInline package var uptime: Uptime
    /// The system clock, which may be wrong by years on a board with no battery.
    @usableFromInline package var wall: Timestamp

    @inlinable package init(uptime: Uptime, wall: Timestamp) {
        self.uptime = uptime
        self.wall = wall
    }
}
