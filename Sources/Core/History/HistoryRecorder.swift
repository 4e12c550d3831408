import LocationModel
import LocationProtocol
import LocationSupport
import Monitoring
import Positioning

/// Decides what goes into the history and leaves it, and when that is committed.
@usableFromInline
package struct HistoryRecorder {
    /// Seconds from the first fix that a power cut would lose until its commit. So there is at most one in that time.
    private static let commitDelay = 60.0
    /// The same for the start or end of an alarm, which waits only so that an import of many shares one commit.
    private static let watchDelay = 0.25
    /// Seconds between commits of nothing but the age clock.
    private static let markInterval = 3600.0
    /// Seconds between points while an alarm is set.
    private static let alarmInterval = 3.0
    /// Erasing takes syncs of its own, so old points wait, unseen, for this many milliseconds, or a quarter of their life.
    private static let expirySlack: Int64 = 6 * 3_600_000

    package private(set) var settings: HistorySettings
    private var hasWatchedAlarm = false
    private var thinner = PathThinner()
    private var clock: AgeClock
    private var watches: [RegionKey: Int64]
    private var oldestAge: Int64?
    private var hasTemporary: Bool
    private var writes: [HistoryWrite] = []
    private var commitDue: Uptime?
    private var lastCommit: Uptime

    package init(_ state: HistoryState, settings: HistorySettings, now: Uptime) {
        (self.settings, clock, lastCommit) = (settings, AgeClock(state.mark, now: now), now)
        (watches, oldestAge, hasTemporary) = (state.watches, state.oldestAge, state.hasTemporary)
        if settings.isEnabled { keepTemporary(now: now) }
    }

    package var isRecording: Bool { settings.isEnabled || hasWatchedAlarm }
    @usableFromInline package var isIdle: Bool { !isRecording && oldestAge == nil }
    package var watchedRegions: [RegionKey] { Array(watches.keys) }

    /// When to call `commit`.
    package var deadline: Uptime? {
        guard let oldestAge else { return commitDue }
        // A failing disk leaves the old points where they are, and must not be tried without a pause.
        let expiry = max(clock.uptime(at: oldestAge + lifetime + slack), lastCommit + Self.watchDelay)
        return min(commitDue ?? expiry, expiry, lastCommit + Self.markInterval)
    }

    package mutating func apply(_ new: HistorySettings, now: Uptime) {
        finishLine(now: now)
        settings = new
        if new.isEnabled { keepTemporary(now: now) }
        if oldestAge.map({ $0 < leastAge(at: now) }) == true { expire(now: now) }
        if !isRecording { thinner = PathThinner() }
    }

    /// Takes note of regions that may have got or lost an alarm.
    package mutating func follow(_ regions: [(key: RegionKey, hasAlarm: Bool)], isWatchingAny: Bool, now: Uptime) {
        for (key, hasAlarm) in regions where hasAlarm != (watches[key] != nil) {
            finishLine(now: now)
            // The stored spelling of an accent is the one to delete.
            let stored = watches.index(forKey: key).map { watches.keys[$0] } ?? key
            watches[key] = hasAlarm ? clock.nextAge(at: now) : nil
            add(.setWatch(stored, watches[key]), within: Self.watchDelay, of: now)
        }
        hasWatchedAlarm = isWatchingAny
        if !isRecording {
            finishLine(now: now)
            thinner = PathThinner()
        }
        guard watches.isEmpty, hasTemporary else { return }
        hasTemporary = false
        add(.erase(.temporary), within: 0, of: now)
    }

    package mutating func note(_ fix: Fix, now: Now) {
        clock.note(fixTime: fix.location.timestamp, now: now, longestGap: Double(lifetime) / 2000)
        guard isRecording else { return }
        var kept: [Location] = []
        thinner.add(
            fix.location, continuesPath: fix.continuesPath, longestInterval: hasWatchedAlarm ? Self.alarmInterval : nil
        ) { kept.append($0) }
        for location in kept { keep(location, now: now.uptime) }
        if hasWatchedAlarm || thinner.isMoving { commit(within: Self.commitDelay, of: now.uptime) }
    }

    /// The writes so far, for a reader who must see them before they are committed.
    package mutating func takeWrites() -> [HistoryWrite] {
        defer { writes = [] }
        return writes
    }

    /// The writes to commit now; none if nothing is stored or to be stored.
    package mutating func commit(now: Uptime) -> [HistoryWrite] {
        finishLine(now: now)
        guard commitDue != nil || oldestAge != nil else { return [] }
        if oldestAge.map({ $0 + slack <= leastAge(at: now) + 1 }) == true { expire(now: now) }
        (commitDue, lastCommit) = (nil, now)
        return takeWrites() + [.setMark(clock.mark(at: now))]
    }

    /// `oldest` is the age of the first point on disk. Newer ones may have been recorded since the commit began.
    package mutating func noteCommitted(oldest: Int64?) { oldestAge = oldest ?? (commitDue == nil ? nil : oldestAge) }

    package mutating func noteFailure(now: Uptime) { commit(within: Self.commitDelay, of: now) }

    /// Ends the line, so that the erasure finds every point. Returns what must outlast it if it takes the file.
    package mutating func prepareToErase(now: Uptime) -> [HistoryWrite] {
        finishLine(now: now)
        thinner = PathThinner()
        return watches.isEmpty ? [] : watches.map(HistoryWrite.setWatch) + [.setMark(clock.mark(at: now))]
    }

    package mutating func noteErased(everything: Bool) {
        if everything { (oldestAge, hasTemporary, commitDue) = (nil, false, nil) }
    }

    /// `region` narrows it to the time since that got its alarm. Nil if it has none.
    package func search(_ query: HistoryQuery, region: RegionKey?, now: Uptime) -> HistorySearch? {
        guard let start = region.map({ watches[$0] }) ?? .min else { return nil }
        return HistorySearch(
            query: query, leastAge: max(start, leastAge(at: now)),
            tail: thinner.tail.map { HistoryPoint(age: .max, location: $0, isTemporary: false) })
    }

    /// In milliseconds.
    private var lifetime: Int64 { Int64(settings.keepDays * Double(Timestamp.millisecondsPerDay)) }
    private var slack: Int64 { min(Self.expirySlack, lifetime / 4) }

    private func leastAge(at now: Uptime) -> Int64 { clock.age(at: now) - lifetime }

    private mutating func expire(now: Uptime) {
        oldestAge = leastAge(at: now)
        add(.erase(.older(than: leastAge(at: now))), within: 0, of: now)
    }

    private mutating func keepTemporary(now: Uptime) {
        if hasTemporary { add(.keepTemporary, within: 0, of: now) }
        hasTemporary = false
    }

    private mutating func finishLine(now: Uptime) {
        var kept: Location?
        thinner.finishLine { kept = $0 }
        if let kept { keep(kept, now: now) }
    }

    private mutating func keep(_ location: Location, now: Uptime) {
        let point = HistoryPoint(age: clock.nextAge(at: now), location: location, isTemporary: !settings.isEnabled)
        (oldestAge, hasTemporary) = (oldestAge ?? point.age, hasTemporary || point.isTemporary)
        add(.add(point), within: Self.commitDelay, of: now)
    }

    private mutating func add(_ write: HistoryWrite, within delay: Double, of now: Uptime) {
        writes.append(write)
        commit(within: delay, of: now)
    }

    private mutating func commit(within delay: Double, of now: Uptime) {
        commitDue = min(commitDue ?? now + delay, now + delay)
    }
}
