import LocationModel
import LocationSupport

/// Milliseconds that only ever grow, across restarts too, by which stored points grow old.
///
/// It runs with the uptime. Time with the power off counts only if the system's clock and the receiver's agree before
/// it and after it, so that one wrong date erases nothing.
package struct AgeClock {
    /// What is stored of it.
    package struct Mark: Sendable, Equatable {
        package var age: Int64 = 0
        /// The date at age 0, going by the last time that the two clocks agreed.
        package var origin: Timestamp?

        package init(age: Int64 = 0, origin: Timestamp? = nil) { (self.age, self.origin) = (age, origin) }
    }

    /// Seconds by which clocks that agree may differ. A shorter gap cannot be told from that.
    private static let agreement = 120.0

    private var base: (age: Int64, uptime: Uptime)
    private var origin: Timestamp?

    package init(_ mark: Mark, now: Uptime) { (base, origin) = ((mark.age, now), mark.origin) }

    package func age(at now: Uptime) -> Int64 { base.age + Int64((now - base.uptime) * 1000) }
    package func uptime(at age: Int64) -> Uptime { base.uptime + Double(age - base.age) / 1000 }
    package func mark(at now: Uptime) -> Mark { Mark(age: age(at: now), origin: origin) }

    /// A gap of more than `longestGap` seconds does not count, since the system's clock may be set from the receiver's.
    package mutating func note(fixTime: Timestamp, now: Now, longestGap: Double) {
        guard abs(fixTime - now.wall) <= Self.agreement else { return }
        let gap = origin.map { now.wall - $0 - Double(age(at: now.uptime)) / 1000 } ?? 0
        if gap > Self.agreement, gap <= longestGap { base.age += Int64(gap * 1000) }
        origin = Timestamp(milliseconds: now.wall.milliseconds - age(at: now.uptime))
    }

    /// The present age, but never the same one twice.
    package mutating func nextAge(at now: Uptime) -> Int64 {
        base.age += 1
        return age(at: now)
    }
}
