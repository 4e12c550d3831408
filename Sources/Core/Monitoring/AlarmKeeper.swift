import Access
import LocationModel
import LocationProtocol
import LocationSupport
import Positioning

/// Keeps the `RegionAlarm` of each region that has one, and gathers their events.
///
/// The regions of an owner who is not permitted are not watched, so they raise nothing until the owner is again.
@usableFromInline
package struct AlarmKeeper {
    private var alarms: [RegionKey: RegionAlarm] = [:]
    /// Regions can find their side without an event, so these are looked at after each fix.
    private var undecided: Set<RegionKey> = []
    private var blindness: RegionAlarm.Blindness?
    private var policy: AccessPolicy?
    private var clock = StreamTime()
    /// No alarm has news before this time.
    private var due = Double.infinity
    private var entries: [JournalEntry] = []

    /// Call `apply` next.
    package init(restoring stored: [StoredAlarm]) {
        for each in stored {
            alarms[RegionKey(each.alarm.identifier, of: .owner(each.owner))] = RegionAlarm(standing: each.alarm)
        }
    }

    @usableFromInline package var isEmpty: Bool { alarms.isEmpty }
    package var isWatchingAny: Bool { alarms.values.contains(where: \.isWatched) }
    /// When to call `review`.
    package var deadline: Uptime? { due.isFinite ? clock.uptime(at: due) : nil }

    package subscript(key: RegionKey) -> Alarm? { alarms[key]?.standing }

    /// Those of this user and of the configuration, in order of identifier.
    package func standing(for principal: Principal) -> [(key: RegionKey, alarm: Alarm)] {
        alarms.compactMap { key, alarm in
            key.owner?.includes(principal) == true ? alarm.standing.map { (key, $0) } : nil
        }.sorted { $0.alarm.identifier < $1.alarm.identifier }
    }

    /// The events since the last call, oldest first.
    package mutating func takeEntries() -> [JournalEntry] {
        defer { entries = [] }
        return entries
    }

    /// Returns the regions to `follow` anew.
    package mutating func apply(_ new: AccessPolicy) -> [RegionKey] {
        policy = new
        return Self.sorted(alarms.filter { $0.value.isWatched != isPermitted($0.key) || $0.value.standing != nil }.keys)
    }

    /// Takes note of a region that was added, changed or removed. `degradation` is why it is degraded.
    package mutating func follow(_ key: RegionKey, in catalog: RegionCatalog, degradation: String?, now: Now) {
        undecided.remove(key)
        guard let region = catalog.region(key), region.alarm != nil else {
            var ended = alarms.removeValue(forKey: key)
            return record(ended?.clear(at: now.wall), of: key)
        }
        guard isPermitted(key) else { return alarms[key, default: RegionAlarm()].suspend() }
        let time = clock.time(at: now.uptime)
        record(alarms[key, default: RegionAlarm()].watch(region, time: time, wall: now.wall), of: key)
        alarms[key]?.degradation = degradation
        note(catalog.confirmedState(of: key), of: key, now: now)
    }

    package mutating func note(_ state: Region.State, of key: RegionKey, now: Now) {
        if state == .unknown { undecided.insert(key) } else { undecided.remove(key) }
        alarms[key]?.state = state
        review(key, now: now)
    }

    package mutating func note(degradation: String?, of key: RegionKey, now: Now) {
        alarms[key]?.degradation = degradation
        review(key, now: now)
    }

    /// `reason` is why no region can be watched; nil if they can. It has been so for `seconds` already.
    package mutating func note(blindness reason: String?, for seconds: Double, now: Now) {
        guard reason != blindness?.reason else { return }
        blindness = reason.map { ($0, blindness?.since ?? clock.time(at: now.uptime) - seconds) }
        review(now: now)
    }

    /// Call it once the catalogue has had the fix.
    package mutating func note(_ fix: Fix, in catalog: RegionCatalog, now: Now) {
        _ = clock.note(fix)
        if !undecided.isEmpty {
            for key in Self.sorted(undecided.filter { catalog.confirmedState(of: $0) != .unknown }) {
                note(catalog.confirmedState(of: key), of: key, now: now)
            }
        }
        if due <= clock.time(at: now.uptime) { review(now: now) }
    }

    /// False if the region has no alarm that stands. Acknowledging one twice changes nothing.
    package mutating func acknowledge(_ key: RegionKey, now: Now) -> Bool {
        guard self[key] != nil else { return false }
        let time = clock.time(at: now.uptime)
        record(alarms[key]?.acknowledge(time: time, wall: now.wall), of: key)
        review(key, now: now)
        return true
    }

    package mutating func review(now: Now) {
        due = .infinity
        for key in Self.sorted(alarms.keys) { review(key, now: now) }
    }

    private mutating func review(_ key: RegionKey, now: Now) {
        // A timer must find its own deadline passed, however the sums were rounded.
        let (time, blindness) = (clock.time(at: now.uptime) + 1e-6, blindness)
        record(alarms[key]?.review(blindness: blindness, time: time, wall: now.wall), of: key)
        due = min(due, alarms[key]?.deadline(blindness: blindness, after: time) ?? .infinity)
    }

    private mutating func record(_ event: AlarmEvent?, of key: RegionKey) {
        if let event, let owner = key.owner { entries.append(JournalEntry(.alarm(event), owner: owner)) }
    }

    private func isPermitted(_ key: RegionKey) -> Bool {
        key.user.map { policy?.watchesStoredRegions(of: $0) ?? false } ?? true
    }

    private static func sorted(_ keys: some Sequence<RegionKey>) -> [RegionKey] {
        keys.sorted { ($0.identifier, $0.user ?? 0) < ($1.identifier, $1.user ?? 0) }
    }
}
