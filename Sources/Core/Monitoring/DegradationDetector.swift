import Geofencing
import LocationModel
import LocationSupport
import Positioning

/// Notices which regions have gone for their `blindTime` without a fix that is good enough for them.
///
/// No region keeps the time of its last good fix, since each fix would then touch them all. A fix that is good enough
/// for one region is so for all that need less, so those times form a staircase over the accuracies. A fix costs a
/// search of a tree for each stair, and work for each region that it degrades or restores.
struct DegradationDetector {
    struct Need: Equatable {
        /// Metres.
        let accuracy: Double
        /// Seconds.
        let blindTime: Double
    }

    enum Cause: Equatable { case noFix, reckoning, poorFix }

    enum Change: Equatable {
        case degraded(id: Int, Cause)
        case restored(id: Int)
    }

    private enum Phase: Int, CaseIterable {
        /// The staircase has its last good fix. Its time in the tree is its `blindTime`.
        case served
        /// It came while the fixes would not do, and has had none since. Its time is when it falls due.
        case waiting
        case degraded
    }

    /// Seconds that sources get for their first fix, however short a `blindTime` is.
    private static let startTime = 4.0
    /// Seconds by which sums of times may be off. Timestamps have milliseconds.
    private static let rounding = 0.0005
    private static let allAccuracies = 0..<Double.infinity

    /// Whether the sources have given a fix since the watch began, or have had their time for one.
    private(set) var hasStarted = false
    private var isWatching = false
    private var members: [Int: (phase: Phase, item: AccuracyTree.Item, blindTime: Double)] = [:]
    private var trees = Phase.allCases.map { _ in AccuracyTree() }
    /// Each is the last good fix of the regions from its accuracy up to the next one's. Both numbers ascend.
    private var stairs: [(accuracy: Double, time: Double)] = []
    private var clock = StreamTime()
    private var overdueAt = 0.0
    private var lastFixCause = Cause.noFix
    private var period = 1.0

    /// When to call `review`.
    var deadline: Uptime? {
        guard isWatching, !members.isEmpty else { return nil }
        if let release = clock.deadline { return release }
        var due = min(hasStarted ? .infinity : overdueAt, self[.waiting].leastTime(in: Self.allAccuracies))
        for index in stairs.indices {
            let end = stairs[index].time + self[.served].leastTime(in: accuracies(ofStair: index))
            due = min(due, index == stairs.count - 1 ? max(end, overdueAt) : end)
        }
        return due.isFinite ? clock.uptime(at: due) : nil
    }

    /// Time counts only while somebody watches, and anew with each watch.
    mutating func setWatching(_ shouldWatch: Bool, now: Uptime) {
        isWatching = shouldWatch
        for item in self[.waiting].items(in: Self.allAccuracies) { move(item.id, to: .served) }
        start(now: now)
    }

    /// Adds a region, or changes what it needs. A change does not give it more time.
    mutating func set(_ id: Int, to need: Need, isDegraded: Bool, now: Uptime) {
        if members.isEmpty { start(now: now) }
        let time = clock.time(at: now)
        let since = lastGoodTime(of: id) ?? time
        remove(id)
        let isServed = !isWatching || (need.accuracy >= stairs[stairs.count - 1].accuracy && time < overdueAt)
        let phase: Phase = isDegraded ? .degraded : isServed ? .served : .waiting
        insert(id, need, phase, time: phase == .waiting ? since + need.blindTime : need.blindTime)
    }

    mutating func remove(_ id: Int) {
        if let member = members.removeValue(forKey: id) { trees[member.phase.rawValue].remove(member.item) }
    }

    mutating func note(_ fix: Fix) -> [Change] {
        period = fix.period
        guard isWatching, !members.isEmpty else { return [] }
        return clock.note(fix).flatMap { apply($0) }
    }

    mutating func review(now: Uptime) -> [Change] {
        guard isWatching, !members.isEmpty, clock.deadline.map({ $0 <= now }) ?? true else { return [] }
        let changes = clock.release().flatMap { apply($0) }
        let time = clock.time(at: now) + Self.rounding
        hasStarted = hasStarted || time >= overdueAt
        return changes + expire(at: time)
    }

    private subscript(phase: Phase) -> AccuracyTree { trees[phase.rawValue] }

    private mutating func start(now: Uptime) {
        (clock, hasStarted, lastFixCause) = (StreamTime(), false, .noFix)
        stairs = [(0, now.seconds)]
        overdueAt = now.seconds + max(Self.startTime, StreamTime.allowance(forPeriod: period))
    }

    private func accuracies(ofStair index: Int) -> Range<Double> {
        stairs[index].accuracy..<(index + 1 < stairs.count ? stairs[index + 1].accuracy : .infinity)
    }

    private func lastGoodTime(of id: Int) -> Double? {
        guard let member = members[id], member.phase != .degraded else { return nil }
        guard member.phase == .served else { return member.item.time - member.blindTime }
        return stairs.last { $0.accuracy <= member.item.accuracy }?.time
    }

    private mutating func apply(_ reading: StreamTime.Reading) -> [Change] {
        let location = reading.fix.location
        let isUsable = location.isMeasured && location.assumedAccuracy <= BlindnessDetector.worstAccuracy
        let accuracy = isUsable ? max(location.assumedAccuracy, 0) : .infinity
        // In a fast stream no timer has gone off for what fell due before this fix.
        var changes = expire(at: reading.time - Self.rounding)
        while let last = stairs.last,
            last.accuracy >= accuracy || self[.served].leastTime(in: last.accuracy..<accuracy) == .infinity
        {
            stairs.removeLast()
        }
        stairs.append((accuracy, reading.time))
        (overdueAt, hasStarted) = (reading.time + reading.allowance, true)
        lastFixCause = location.isMeasured ? .poorFix : .reckoning
        for item in self[.waiting].items(in: accuracy..<Double.infinity) { move(item.id, to: .served) }
        for id in self[.degraded].items(in: accuracy..<Double.infinity).map(\.id).sorted() {
            move(id, to: .served)
            changes.append(.restored(id: id))
        }
        return changes + expire(at: reading.time + Self.rounding)
    }

    /// Those for which the last fix was good enough are not due before the next is overdue.
    private mutating func expire(at time: Double) -> [Change] {
        let isOverdue = time >= overdueAt
        var due = self[.waiting].items(in: Self.allAccuracies, through: time)
        for index in stairs.indices where isOverdue || index < stairs.count - 1 {
            due += self[.served].items(in: accuracies(ofStair: index), through: time - stairs[index].time)
        }
        return due.map(\.id).sorted().map { id in
            move(id, to: .degraded)
            return .degraded(id: id, isOverdue ? .noFix : lastFixCause)
        }
    }

    private mutating func move(_ id: Int, to phase: Phase) {
        guard let member = members[id] else { return }
        trees[member.phase.rawValue].remove(member.item)
        insert(id, Need(accuracy: member.item.accuracy, blindTime: member.blindTime), phase, time: member.blindTime)
    }

    private mutating func insert(_ id: Int, _ need: Need, _ phase: Phase, time: Double) {
        let item = AccuracyTree.Item(id: id, accuracy: need.accuracy, time: time)
        members[id] = (phase, item, need.blindTime)
        trees[phase.rawValue].insert(item)
    }
}

extension DegradationDetector.Need {
    /// Seconds.
    private static let usualBlindTime = 30.0

    init(of region: Region) {
        accuracy = min(region.requiredAccuracy ?? .infinity, BlindnessDetector.worstAccuracy)
        blindTime = region.blindTime ?? Self.usualBlindTime
    }
}

extension Region {
    var asksForDegradation: Bool { requiredAccuracy != nil || blindTime != nil || alarm != nil }
}
