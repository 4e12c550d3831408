import Geodesy
import LocationModel
import Motion

/// The part of a region's state that is stored across restarts.
package struct RegionMemory: Sendable, Equatable {
    /// Nil while outside.
    package var enteredAt: Timestamp?
    package var hasDwelt = false

    package init(enteredAt: Timestamp?, hasDwelt: Bool = false) {
        self.enteredAt = enteredAt
        self.hasDwelt = hasDwelt
    }
}

/// The rule by which one region is entered and left. docs/regions.md explains it.
struct CrossingDetector {
    /// Without `confirmTime`: seconds across the boundary, and of those, seconds past the margin.
    private static let timeAcross = 3.0
    private static let timeClear = 1.0
    /// Seconds since the path met the boundary that do in place of `timeAcross`, for a slow receiver.
    private static let timeSinceCrossing = 5.0
    /// Metres below which a jump takes the longest to be believed.
    private static let shortJump = 65.0
    /// Metres from which a jump is believed after only `timeToBelieveLongJump` seconds.
    private static let longJump = 100.0
    private static let timeToBelieveLongJump = 4.0
    /// Metres beyond which `Step.placeWithoutJump` is too inexact to use.
    private static let longestTraceableJump = 1000.0

    /// Seconds that a crossing must last if only a jump explains it. Reflections that last long are short in distance.
    private static func timeToBelieve(jump: Double) -> Double {
        if jump < shortJump { return MotionEstimator.standingDoubtTime }
        return jump < longJump ? MotionEstimator.doubtTime : timeToBelieveLongJump
    }

    /// A stay on the other side that is not yet believed.
    private struct Excursion {
        let crossing: Timestamp
        let gate: Coordinate
        let firstFix: Timestamp
        var isInitial: Bool
        var clearSince: Timestamp?
        /// Whether a path without jumps has gone past the margin, if only for a moment.
        var wasDeep = false
    }

    private(set) var memory: RegionMemory
    /// Whether the receiver has been seen on its side of the boundary since the region was added or loaded.
    private(set) var isObserved: Bool
    private var excursion: Excursion?
    private var dwellStart: Timestamp?
    /// What `dwellStart` was before a gap that ended somewhere else, which may yet prove a stray fix.
    private var interruptedDwellStart: Timestamp?
    /// The receiver cannot have reached the boundary before `Step.odometer` reads this, so no geometry is worked out.
    private var safeUntil = -Double.infinity

    init(memory: RegionMemory, isObserved: Bool) {
        self.memory = memory
        self.isObserved = isObserved
        dwellStart = memory.enteredAt
    }

    var isInside: Bool { memory.enteredAt != nil }
    var isAtRest: Bool { isObserved && !isInside && excursion == nil }

    /// `isNew` says that the region has met at most two fixes, the first of which may have been a stray.
    mutating func judge(
        _ step: Step, region: Region, boundary: Boundary, isNew: Bool, emit: (RegionEvent, RegionMemory) -> Void
    ) {
        if step.leg == nil { restart(at: step) }
        if step.resumesStay, let start = interruptedDwellStart.take() { dwellStart = start }
        if step.odometer >= safeUntil {
            let geometry = BoundaryGeometry(
                step: step, region: region, boundary: boundary, isStateKnown: isObserved || isInside)
            if !isInside, geometry.depth <= 0 { notePass(in: geometry, emit: emit) }
            follow(geometry, isNew: isNew, emit: emit)
        }
        guard let dwellTime = region.dwellTime, !memory.hasDwelt, excursion == nil, let dwellStart,
            step.location.timestamp - dwellStart >= dwellTime
        else { return }
        memory.hasDwelt = true
        emit(
            RegionEvent(
                event: .dwell, identifier: region.identifier, timestamp: dwellStart + dwellTime, location: step.location
            ), memory)
    }

    mutating func shiftTimes(by seconds: Double) {
        memory.enteredAt = memory.enteredAt.map { $0 + seconds }
        dwellStart = dwellStart.map { $0 + seconds }
        interruptedDwellStart = interruptedDwellStart.map { $0 + seconds }
    }

    /// Forgets all that has happened before `time`, but for the side that the receiver is on.
    mutating func restartStay(at time: Timestamp) {
        if isInside { memory.enteredAt = time }
        (dwellStart, interruptedDwellStart, excursion) = (memory.enteredAt, nil, nil)
    }

    private mutating func restart(at step: Step) {
        (excursion, safeUntil) = (nil, -.infinity)
        guard let start = dwellStart else { return }
        interruptedDwellStart = step.location.timestamp < start ? nil : start
        dwellStart = step.location.timestamp
    }

    private mutating func follow(_ geometry: BoundaryGeometry, isNew: Bool, emit: (RegionEvent, RegionMemory) -> Void) {
        let (step, now) = (geometry.step, geometry.step.location.timestamp)
        let past = isInside ? -geometry.depth : geometry.depth
        let margin = geometry.margin(toEnter: !isInside)
        guard past > 0 else {
            excursion = nil
            isObserved = isObserved || -past >= min(geometry.margin(toEnter: false), step.location.assumedAccuracy)
            // Half, because a polygon's distances are only approximate near the poles.
            if isObserved { safeUntil = step.odometer - past / 2 }
            return
        }
        var current = excursion ?? begin(in: geometry, at: geometry.crossing(from: 0, to: 1))
        if excursion == nil, isNew, step.leg?.isJump == true, geometry.region.confirmTime == nil {
            current.isInitial = true
        }
        current.clearSince = past >= margin ? current.clearSince ?? now : nil
        if !isInside, !current.wasDeep { current.wasDeep = geometry.deepPoint != nil }
        excursion = current
        guard let clearSince = current.clearSince else { return }
        if let confirmTime = geometry.region.confirmTime {
            guard now - clearSince >= confirmTime else { return }
        } else {
            guard now - clearSince >= Self.timeClear,
                now - current.firstFix >= Self.timeAcross || now - current.crossing >= Self.timeSinceCrossing
            else { return }
            // A jump of kilometres cannot be traced back exactly, since bearings turn along the way.
            let isExplainedByJump =
                step.jumpDistance > Self.longestTraceableJump
                || (isInside ? -geometry.depthWithoutJump : geometry.depthWithoutJump) < margin
            guard !isExplainedByJump || now - clearSince >= Self.timeToBelieve(jump: step.jumpDistance) else { return }
        }
        confirm(current, in: geometry, emit: emit)
    }

    /// A pass too quick to confirm still counts if a path without jumps went past the margin and came out elsewhere.
    private mutating func notePass(in geometry: BoundaryGeometry, emit: (RegionEvent, RegionMemory) -> Void) {
        guard isObserved, let leg = geometry.step.leg, !leg.isJump else { return }
        let deepPoint = excursion?.wasDeep == true ? 0 : geometry.deepPoint
        guard let deepPoint else { return }
        let entry = excursion ?? begin(in: geometry, at: geometry.crossing(from: 0, to: deepPoint))
        let exit = geometry.crossing(from: deepPoint, to: 1)
        guard entry.gate.distance(to: leg.path.point(at: exit)) >= geometry.region.margin ?? geometry.shortestPass,
            geometry.step.time(at: exit) - entry.crossing >= geometry.region.confirmTime ?? 0
        else { return }
        confirm(entry, in: geometry, emit: emit)
        excursion = begin(in: geometry, at: exit)
    }

    private func begin(in geometry: BoundaryGeometry, at fraction: Double) -> Excursion {
        Excursion(
            crossing: geometry.step.time(at: fraction),
            gate: geometry.step.leg?.path.point(at: fraction) ?? geometry.step.location.coordinate,
            firstFix: geometry.step.location.timestamp, isInitial: !isObserved)
    }

    private mutating func confirm(
        _ crossed: Excursion, in geometry: BoundaryGeometry, emit: (RegionEvent, RegionMemory) -> Void
    ) {
        memory = RegionMemory(enteredAt: isInside ? nil : crossed.crossing)
        (dwellStart, interruptedDwellStart, excursion, isObserved) = (memory.enteredAt, nil, nil, true)
        let event = RegionEvent(
            event: isInside ? .enter : .exit, identifier: geometry.region.identifier, timestamp: crossed.crossing,
            location: geometry.step.location, initial: isInside && crossed.isInitial)
        emit(event, memory)
    }
}
