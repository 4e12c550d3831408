import Access
import Geofencing
import LocationModel
import LocationProtocol
import LocationSupport
import Motion
import Positioning

/// Turns fixes into crossings, visits and significant changes, and says what to store with them.
///
/// The stored regions of a user who has lost permission are unwatched. Their states still follow the receiver, so that
/// no crossing is reported late, but they give no event. Once the user is allowed again, their stays start anew.
@usableFromInline
package struct MonitoringEngine {
    /// The effects of one fix belong in one commit.
    package enum Effect: Equatable {
        case journal(JournalEntry)
        /// An event of a region that ends with its connection.
        case tell(session: Int, RegionEvent)
        case write(RegionWrite)
        /// A region with an alarm has changed its state, whether or not it asks to hear of that.
        case alarmState(RegionKey, Region.State)
        case storeMotion(rest: Rest?, origin: Coordinate?)
        case storeHiddenUsers(Set<UInt32>)
    }

    package var catalog: RegionCatalog
    private var estimator: MotionEstimator
    private var lastStep: Step?
    private var visits: VisitDetector
    private var changes: SignificantChangeDetector
    private var clock = ClockStepDetector()
    /// Seconds by which the stays have been moved since they were stored.
    private var unstoredShift = 0.0
    /// When an event must have come, because fixes lie far past a boundary.
    package private(set) var eventDue: Uptime?
    private var unwatchedUsers: Set<UInt32> = []
    /// Users whose stays may date from a time that they may not know of.
    private var hiddenUsers: Set<UInt32>

    package init(catalog: RegionCatalog, rest: Rest?, origin: Coordinate?, hiddenUsers: Set<UInt32>) {
        self.catalog = catalog
        self.hiddenUsers = hiddenUsers
        visits = VisitDetector(rest: rest)
        estimator = MotionEstimator(restingAt: rest?.place)
        changes = SignificantChangeDetector(origin: origin)
    }

    @usableFromInline package var hasWatchedRegions: Bool {
        !catalog.transient.isEmpty || catalog.stored.count > unwatchedUsers.count
    }

    package mutating func apply(_ policy: AccessPolicy, to effects: inout [Effect]) {
        unwatchedUsers = Set(catalog.stored.keys.compactMap(\.user).filter { !policy.watchesStoredRegions(of: $0) })
        guard !unwatchedUsers.isSubset(of: hiddenUsers) else { return }
        hiddenUsers.formUnion(unwatchedUsers)
        effects.append(.storeHiddenUsers(hiddenUsers))
    }

    package mutating func settle(
        _ change: RegionCatalog.PendingChange, isStored: Bool, under policy: AccessPolicy, to effects: inout [Effect]
    ) {
        let owners = catalog.stored.count
        catalog.settle(change, isStored: isStored)
        if catalog.stored.count != owners { apply(policy, to: &effects) }
    }

    /// The fix with the accuracy that has been measured. Publish and process this one.
    ///
    /// It changes nothing, but a class that holds the engine would otherwise copy all of it for each call.
    package mutating func rated(_ fix: Fix) -> Fix { estimator.rated(fix) }

    /// Call it when the sources stop.
    package mutating func interrupt() {
        estimator.interrupt()
        catalog.monitor.forgetPlace()
        (eventDue, lastStep) = (nil, nil)
    }

    /// By the last fix that was measured. Whether the region is blind is for the caller to add.
    package func proximity(of slot: Int) -> Proximity? { catalog.monitor.proximity(of: slot, at: lastStep) }

    /// The slots of the regions whose event is overdue because the fixes lack their `requiredAccuracy`.
    @usableFromInline package var starvedRegions: [Int] { catalog.monitor.starved }

    package mutating func process(_ fix: Fix, to effects: inout [Effect]) {
        followClock(at: fix, to: &effects)
        guard let step = estimator.step(to: fix) else { return }
        lastStep = step
        if hiddenUsers.count > unwatchedUsers.count { restartStays(at: fix.location.timestamp, to: &effects) }
        judgeRegions(at: step, to: &effects)
        eventDue = catalog.monitor.timeLeft.map { fix.arrival + $0 }
        let rest = visits.rest
        if let (visited, departure) = visits.process(step) {
            effects.append(
                .journal(JournalEntry(.visit(place: visited.place, arrival: visited.arrival, departure: departure))))
        }
        let isSignificant = changes.isSignificant(step)
        if isSignificant { effects.append(.journal(JournalEntry(.significantChange(fix.location)))) }
        if isSignificant || visits.rest != rest {
            effects.append(.storeMotion(rest: visits.rest, origin: changes.origin))
        }
    }

    private mutating func judgeRegions(at step: Step, to effects: inout [Effect]) {
        let (keepers, unwatched) = (catalog.keepers, unwatchedUsers)
        func isWatched(_ slot: Int) -> Bool { keepers[slot]?.storedUser.map { !unwatched.contains($0) } ?? true }
        for change in catalog.monitor.process(step, isWatched: isWatched) {
            switch catalog.keepers[change.slot] {
            case .stored(let row, let owner):
                effects.append(.write(.setMemory(row: row, change.memory)))
                guard isWatched(change.slot) else { continue }
                if change.isWanted { effects.append(.journal(JournalEntry(.region(change.event), owner: owner))) }
                guard catalog.monitor[change.slot]?.alarm != nil else { continue }
                let key = RegionKey(change.event.identifier, of: .owner(owner))
                effects.append(.alarmState(key, change.memory.enteredAt == nil ? .outside : .inside))
            case .session(let session):
                // A region that has ended stays in the monitor until it is swept.
                guard change.isWanted, catalog.transient[session]?[change.event.identifier] == change.slot else {
                    continue
                }
                effects.append(.tell(session: session, change.event))
            case nil:
                break
            }
        }
    }

    private mutating func restartStays(at time: Timestamp, to effects: inout [Effect]) {
        let (allowed, keepers) = (hiddenUsers.subtracting(unwatchedUsers), catalog.keepers)
        let restarted = catalog.monitor.restartStays(at: time) {
            keepers[$0]?.storedUser.map(allowed.contains) ?? false
        }
        store(restarted, to: &effects)
        hiddenUsers = unwatchedUsers
        effects.append(.storeHiddenUsers(hiddenUsers))
    }

    /// A leap is stored only once the next fix has borne it out, since one wrong date is undone at once.
    private mutating func followClock(at fix: Fix, to effects: inout [Effect]) {
        if let step = clock.step(at: fix) {
            catalog.monitor.shiftTimes(by: step)
            visits.shiftTimes(by: step)
            unstoredShift += step.seconds
        } else if unstoredShift != 0, fix.continuesPath {
            unstoredShift = 0
            store(catalog.monitor.stays, to: &effects)
            effects.append(.storeMotion(rest: visits.rest, origin: changes.origin))
        }
    }

    private func store(_ memories: [(slot: Int, memory: RegionMemory)], to effects: inout [Effect]) {
        for (slot, memory) in memories {
            if case .stored(let row, _) = catalog.keepers[slot] { effects.append(.write(.setMemory(row: row, memory))) }
        }
    }
}

extension RegionCatalog.Keeper {
    fileprivate var storedUser: UInt32? { if case .stored(_, let owner) = self { owner.user } else { nil } }
}
