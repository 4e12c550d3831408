import LocationModel

/// The rule for one region's alarm. Times are seconds on any steady clock.
///
///     none ──cause──▶ raised ──acknowledge──▶ acknowledged ──no cause──▶ none
///                       ▲                          │
///                       └── snooze over, or another cause
struct RegionAlarm {
    /// Why no region can be watched, and since when.
    typealias Blindness = (reason: String, since: Double)

    private enum Condition {
        case fine, undecided
        case wrong(Alarm.Cause, reason: String?)
    }

    private static let usualSnoozeTime = 300.0
    /// Seconds beyond its `blindTime` that a region gets to find its side.
    private static let armingTime = 10.0

    private(set) var standing: Alarm?
    var state = Region.State.unknown
    /// Why the region is degraded.
    var degradation: String?
    /// Nil while it has no alarm option, or is not watched.
    private var region: Region?
    private var watchedSince = 0.0
    private var acknowledgedAt: Double?

    init(standing: Alarm? = nil) { self.standing = standing }

    var isWatched: Bool { region != nil }

    /// An acknowledgement does not carry over to another shape or side, which has causes of its own.
    mutating func watch(_ new: Region, time: Double, wall: Timestamp) -> AlarmEvent? {
        let old = region
        region = new
        guard old?.shape != new.shape || old?.alarm != new.alarm else { return nil }
        watchedSince = time
        guard standing?.state == .acknowledged else { return nil }
        guard old == nil else { return clear(at: wall) }
        // How long the daemon was down is not known, so the snooze starts again.
        acknowledgedAt = time
        return nil
    }

    /// What stands stays as it is until the region is watched again.
    mutating func suspend() { region = nil }

    mutating func clear(at wall: Timestamp) -> AlarmEvent? {
        guard var alarm = standing.take() else { return nil }
        (alarm.timestamp, alarm.reason, acknowledgedAt) = (wall, nil, nil)
        return AlarmEvent(.cleared, of: alarm)
    }

    mutating func acknowledge(time: Double, wall: Timestamp) -> AlarmEvent? {
        guard var alarm = standing, alarm.state == .raised else { return nil }
        (alarm.state, alarm.timestamp) = (.acknowledged, wall)
        (standing, acknowledgedAt) = (alarm, time)
        return AlarmEvent(.acknowledged, of: alarm)
    }

    mutating func review(blindness: Blindness?, time: Double, wall: Timestamp) -> AlarmEvent? {
        guard let region else { return nil }
        let isSnoozeOver = snoozeEnd.map { $0 <= time } ?? false
        switch (condition(of: region, blindness: blindness, time: time), standing) {
        case (.wrong(let cause, let reason), let old):
            // That the boat has left is news during any alarm. That it is blind as well adds nothing to one that sounds.
            let isNews = old.map { cause != $0.cause && (cause != .blind || $0.state == .acknowledged) } ?? true
            return isNews || isSnoozeOver ? raise(cause, reason: reason, of: region, at: wall) : nil
        case (.undecided, let old?) where isSnoozeOver:
            return raise(old.cause, reason: old.reason, of: region, at: wall)
        case (.fine, let old?) where old.state == .acknowledged:
            return clear(at: wall)
        case (.fine, _), (.undecided, _):
            return nil
        }
    }

    /// The next moment after `time` at which `review` may have news although nothing else has changed.
    func deadline(blindness: Blindness?, after time: Double) -> Double {
        guard let region, standing?.state != .raised else { return .infinity }
        let times = [snoozeEnd, blindness.map { end(of: $0, for: region) }, armingEnd(for: region)]
        return times.reduce(.infinity) { soonest, next in next.map { $0 > time ? min(soonest, $0) : soonest } ?? soonest
        }
    }

    private var snoozeEnd: Double? { acknowledgedAt.map { $0 + (region?.snoozeTime ?? Self.usualSnoozeTime) } }

    /// A new region gets its whole time. One that has a state may have been blind since before the daemon started.
    private func end(of blindness: Blindness, for region: Region) -> Double {
        (state == .unknown ? max(blindness.since, watchedSince) : blindness.since)
            + DegradationDetector.Need(of: region).blindTime
    }

    private func armingEnd(for region: Region) -> Double? {
        state == .unknown ? watchedSince + DegradationDetector.Need(of: region).blindTime + Self.armingTime : nil
    }

    private func condition(of region: Region, blindness: Blindness?, time: Double) -> Condition {
        if state.rawValue == region.alarm?.rawValue {
            return .wrong(Alarm.Cause(rawValue: state.rawValue), reason: nil)
        }
        if let degradation { return .wrong(.blind, reason: degradation) }
        if let blindness, end(of: blindness, for: region) <= time { return .wrong(.blind, reason: blindness.reason) }
        guard let due = armingEnd(for: region) else { return .fine }
        return due <= time
            ? .wrong(.blind, reason: "the fixes are too much at odds to tell inside from outside") : .undecided
    }

    /// It keeps the spelling of the alarm that stands, since two spellings of an accent are two names to the database.
    private mutating func raise(_ cause: Alarm.Cause, reason: String?, of region: Region, at wall: Timestamp)
        -> AlarmEvent
    {
        let alarm = Alarm(
            identifier: standing?.identifier ?? region.identifier, cause: cause, state: .raised, reason: reason,
            timestamp: wall)
        (standing, acknowledgedAt) = (alarm, nil)
        return AlarmEvent(.raised, of: alarm)
    }
}
