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
    /// A pass needs this many m/s, or a speed that covers the accuracy in this many seconds. Wander is slower.
    private static let passSpeed = 0.5
    private static let passTime = 4.0

    /// A stay on the other side that is not yet believed.
    private struct Excursion {
        var crossing: Timestamp
        /// The same moment as `Step.elapsed`.
        let elapsed: Double
        let gate: Coordinate
        var isUnseen: Bool
        /// Whether a path without jumps has gone deep, if only for a moment.
        var wasDeep = false
    }

    private(set) var memory: RegionMemory
    /// Nil once the region has a side.
    private var arming: Arming?
    private var excursion: Excursion?
    private var evidence = CrossingEvidence()
    private(set) var doubt = Doubt()
    /// `Step.elapsed` of the first of the latest fixes that were all too poor for this region.
    private var ignoringSince: Double?
    private var dwellStart: Timestamp?
    /// What `dwellStart` was before a gap that ended somewhere else, which may yet prove a stray fix.
    private var interruptedDwellStart: Timestamp?
    /// The receiver cannot have reached the boundary before `Step.odometer` reads this, so no geometry is worked out.
    private var safeUntil = -Double.infinity

    init(memory: RegionMemory = RegionMemory(enteredAt: nil), arming: Arming? = nil) {
        (self.memory, self.arming, dwellStart) = (memory, arming, memory.enteredAt)
    }

    var isInside: Bool { memory.enteredAt != nil }
    var state: Region.State { isInside ? .inside : arming.map { $0.wasNear == false } ?? true ? .outside : .unknown }
    var hasSide: Bool { arming == nil }
    var isAtRest: Bool { arming == nil && !isInside && isCalm }
    /// Where the path left the region, while that is not yet believed.
    var unconfirmedExit: Coordinate? { isInside ? excursion?.gate : nil }
    /// Whether the last fix was too poor for this region.
    var isIgnoring: Bool { ignoringSince != nil }
    private var isCalm: Bool { excursion == nil && evidence.isEmpty && doubt.isEmpty }

    mutating func judge(_ step: Step, region: Region, boundary: Boundary, emit: (RegionEvent, RegionMemory) -> Void) {
        if step.leg == nil { restart(at: step) }
        if step.resumesStay, let start = interruptedDwellStart.take() { dwellStart = start }
        func geometry(isInside: Bool) -> BoundaryGeometry {
            BoundaryGeometry(step: step, region: region, boundary: boundary, isInside: isInside)
        }
        if let required = region.requiredAccuracy, step.location.assumedAccuracy > required {
            ignoringSince = ignoringSince ?? step.elapsed
            if arming?.isOwed == false { arming?.noteIgnored(geometry(isInside: false)) }
            if step.odometer >= safeUntil {
                doubt.note(geometry(isInside: arming?.isOwed ?? isInside), isIgnored: true)
            }
            return
        }
        if let verdict = arming?.judge(geometry(isInside: false)) {
            arming = nil
            if verdict == .inside { confirm(begin(at: 1, of: step, isUnseen: true), at: step, in: region, emit: emit) }
        }
        if arming == nil, step.odometer >= safeUntil { follow(geometry(isInside: isInside), emit: emit) }
        ignoringSince = nil
        noteDwell(at: step, in: region, emit: emit)
    }

    mutating func shiftTimes(by step: ClockStep) {
        memory.enteredAt = memory.enteredAt.map(step.shifted)
        dwellStart = dwellStart.map(step.shifted)
        interruptedDwellStart = interruptedDwellStart.map(step.shifted)
        if let crossing = excursion?.crossing { excursion?.crossing = step.shifted(crossing) }
    }

    /// Forgets all that has happened before `time`, but for the side that the receiver is on.
    mutating func restartStay(at time: Timestamp) {
        if isInside { memory.enteredAt = time }
        (dwellStart, interruptedDwellStart) = (memory.enteredAt, nil)
        (excursion, evidence, doubt) = (nil, CrossingEvidence(), Doubt())
    }

    mutating func forgetDoubt() { doubt = Doubt() }

    private mutating func restart(at step: Step) {
        safeUntil = -.infinity
        excursion?.wasDeep = false
        guard let start = dwellStart else { return }
        interruptedDwellStart = interruptedDwellStart.flatMap { step.resumesStay ? $0 : nil } ?? start
        dwellStart = step.location.timestamp
    }

    /// A time counts only once a second fix has borne it out.
    private mutating func noteDwell(at step: Step, in region: Region, emit: (RegionEvent, RegionMemory) -> Void) {
        guard let dwellTime = region.dwellTime, !memory.hasDwelt, excursion == nil, step.fix.continuesPath,
            let start = dwellStart.map({ min($0, step.location.timestamp) })
        else { return }
        dwellStart = start
        guard step.location.timestamp - start >= dwellTime else { return }
        memory.hasDwelt = true
        emit(
            RegionEvent(
                event: .dwell, identifier: region.identifier, timestamp: start + dwellTime, location: step.location),
            memory)
    }

    private mutating func follow(_ seen: BoundaryGeometry, emit: (RegionEvent, RegionMemory) -> Void) {
        var geometry = seen
        let step = geometry.step
        let isUnseen = step.timeUnseen == nil || step.elapsed - (ignoringSince ?? .infinity) > Usability.shortestTimeout
        if isUnseen { excursion?.isUnseen = true }
        let deepPoint = excursion?.wasDeep == true ? 0 : Self.isPassing(step) ? geometry.deepPoint : nil
        if geometry.past <= 0, let deepPoint, notePass(through: deepPoint, in: geometry, isUnseen: isUnseen, emit: emit)
        {
            geometry = geometry.reversed
        } else if geometry.past > 0 {
            excursion = excursion ?? begin(at: geometry.crossing(from: 0, to: 1), of: step, isUnseen: isUnseen)
            excursion?.wasDeep = deepPoint != nil
        }
        doubt.note(geometry)
        if evidence.add(geometry, crossing: excursion?.elapsed, isExit: isInside), let excursion {
            return confirm(excursion, at: step, in: geometry.region, emit: emit)
        }
        guard geometry.past <= 0 else { return }
        if evidence.isClear { excursion?.wasDeep = false } else { excursion = nil }
        // Half, because a polygon's distances are only approximate near the poles.
        if isCalm { safeUntil = step.odometer - geometry.past / 2 }
    }

    private static func isPassing(_ step: Step) -> Bool { step.speed >= min(passSpeed, step.fix.accuracy / passTime) }

    /// A pass too quick to confirm still counts if a path without jumps went deep and came out elsewhere.
    private mutating func notePass(
        through deepPoint: Double, in geometry: BoundaryGeometry, isUnseen: Bool,
        emit: (RegionEvent, RegionMemory) -> Void
    ) -> Bool {
        let step = geometry.step
        guard let leg = step.leg, !leg.isJump else { return false }
        let there = excursion ?? begin(at: geometry.crossing(from: 0, to: deepPoint), of: step, isUnseen: isUnseen)
        let back = begin(at: geometry.crossing(from: deepPoint, to: 1), of: step, isUnseen: isUnseen)
        guard there.gate.distance(to: back.gate) >= geometry.shortestPass,
            back.elapsed - there.elapsed >= geometry.region.confirmTime ?? 0
        else { return false }
        confirm(there, at: step, in: geometry.region, emit: emit)
        excursion = back
        return true
    }

    private func begin(at fraction: Double, of step: Step, isUnseen: Bool) -> Excursion {
        Excursion(
            crossing: step.time(at: fraction), elapsed: step.elapsed + (step.leg?.duration ?? 0) * (fraction - 1),
            gate: step.leg?.path.point(at: fraction) ?? step.location.coordinate, isUnseen: isUnseen)
    }

    private mutating func confirm(
        _ crossed: Excursion, at step: Step, in region: Region, emit: (RegionEvent, RegionMemory) -> Void
    ) {
        // An entry that was owed is dated at its fix, and the path to that fix may already lead out.
        let time = max(crossed.crossing, min(memory.enteredAt ?? crossed.crossing, step.location.timestamp))
        self = CrossingDetector(memory: RegionMemory(enteredAt: isInside ? nil : time))
        let event = RegionEvent(
            event: isInside ? .enter : .exit, identifier: region.identifier, timestamp: time,
            location: step.location, initial: isInside && crossed.isUnseen)
        emit(event, memory)
    }
}
