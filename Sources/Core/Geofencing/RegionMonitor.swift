import Geodesy
import LocationModel
import Motion

/// Watches any number of regions. A fix costs only as much as the regions near it or around it.
package struct RegionMonitor {
    package struct Change {
        package let slot: Int
        package let event: RegionEvent
        /// False if the region asked not to hear of this. Its state changes all the same.
        package let isWanted: Bool
        package let memory: RegionMemory
    }

    private struct Entry {
        var region: Region
        /// A circle's boundary is its shape, and is not kept twice.
        let polygons: PolygonBoundary?
        /// How many steps had been taken when it was added.
        let added: Int
        var wasStoredOutside: Bool
        var wasSeenOutside = false

        var boundary: Boundary {
            let circle = region.circle ?? (Coordinate(latitude: 0, longitude: 0), 0)
            return polygons.map(Boundary.polygons) ?? .circle(center: circle.center, radius: circle.radius)
        }
    }

    private var entries: [Entry?] = []
    private var freeSlots: [Int] = []
    private var index = RegionIndex()
    /// Only for regions that the receiver is in or near. All others are outside, at no cost.
    private var detectors: [Int: CrossingDetector] = [:]
    private var steps = 0
    private var lastGoodStep = 0
    private var last: (coordinate: Coordinate, assumedAccuracy: Double)?

    package init() {}

    package var isEmpty: Bool { entries.count == freeSlots.count }

    package mutating func reserve(_ count: Int) { entries.reserveCapacity(count + count / 8) }

    /// Returns the region's slot, which is its name here until it is removed.
    package mutating func add(_ region: Region, boundary: Boundary, memory: RegionMemory? = nil) -> Int {
        let slot = freeSlots.popLast() ?? entries.count
        if slot == entries.count { entries.append(nil) }
        let polygons: PolygonBoundary? = if case .polygons(let polygons) = boundary { polygons } else { nil }
        entries[slot] = Entry(
            region: region, polygons: polygons, added: steps, wasStoredOutside: memory != nil)
        index.insert(slot, box: boundary.box)
        if let memory, memory.enteredAt != nil { detectors[slot] = CrossingDetector(memory: memory, isObserved: false) }
        return slot
    }

    package mutating func remove(_ slot: Int) {
        guard let entry = entries[slot].take() else { return }
        index.remove(slot, box: entry.boundary.box)
        detectors[slot] = nil
        freeSlots.append(slot)
    }

    /// New options for the same shape, which keeps its state.
    package mutating func update(_ slot: Int, to region: Region) { entries[slot]?.region = region }

    package subscript(slot: Int) -> Region? { entries[slot]?.region }

    package func boundary(of slot: Int) -> Boundary? { entries[slot]?.boundary }

    package func state(of slot: Int) -> Region.State {
        guard let entry = entries[slot] else { return .unknown }
        if detectors[slot]?.isInside == true { return .inside }
        return detectors[slot]?.isObserved ?? isSeenOutside(entry) || entry.wasStoredOutside ? .outside : .unknown
    }

    /// Follows a clock that was set. Returns the memories that have changed.
    package mutating func shiftTimes(by seconds: Double) -> [(slot: Int, memory: RegionMemory)] {
        for slot in Array(detectors.keys) { detectors[slot]?.shiftTimes(by: seconds) }
        return detectors.filter(\.value.isInside).map { ($0, $1.memory) }
    }

    /// Makes it as if the regions that hold the receiver had been entered at `time`. Returns their new memories.
    package mutating func restartStays(at time: Timestamp, where matches: (_ slot: Int) -> Bool)
        -> [(slot: Int, memory: RegionMemory)]
    {
        let slots = detectors.keys.filter(matches)
        for slot in slots { detectors[slot]?.restartStay(at: time) }
        return slots.compactMap { slot in detectors[slot].flatMap { $0.isInside ? (slot, $0.memory) : nil } }
    }

    package mutating func process(_ step: Step, countsDwell: (_ slot: Int) -> Bool = { _ in true }) -> [Change] {
        guard !isEmpty else { return [] }
        let accuracy = step.location.assumedAccuracy
        let reach = Box(
            around: step.location.coordinate, radius: min(accuracy, BlindnessDetector.worstAccuracy) + Self.travel(step)
        )
        var found: [Int] = []
        index.forEach(touching: reach) { if detectors[$0] == nil { found.append($0) } }
        for slot in found {
            detectors[slot] = CrossingDetector(
                memory: RegionMemory(enteredAt: nil), isObserved: entries[slot].map(isSeenOutside) ?? false)
        }
        steps += 1
        last = (step.location.coordinate, accuracy)
        if accuracy <= BlindnessDetector.worstAccuracy { lastGoodStep = steps }
        return detectors.isEmpty ? [] : judgeAll(step, within: reach, countsDwell: countsDwell)
    }

    /// No pass is inferred along a jump, so a wild fix does not wake every region on its way.
    private static func travel(_ step: Step) -> Double { step.leg.map { $0.isJump ? 0 : $0.path.distance } ?? 0 }

    private mutating func judgeAll(_ step: Step, within reach: Box, countsDwell: (Int) -> Bool) -> [Change] {
        var changes: [(rank: Int, change: Change)] = []
        var retired: [Int] = []
        var position = detectors.startIndex
        while position != detectors.endIndex {
            let slot = detectors.keys[position]
            defer { detectors.formIndex(after: &position) }
            guard var entry = entries[slot] else { continue }
            if entry.region.dwellTime != nil, !countsDwell(slot) { entry.region.dwellTime = nil }
            // Leaving one place comes before entering the next.
            let rank = detectors.values[position].isInside ? 0 : 1
            detectors.values[position].judge(
                step, region: entry.region, boundary: entry.boundary, isNew: steps - entry.added <= 2
            ) { event, memory in
                let isWanted =
                    event.event == .enter
                    ? entry.region.notifyOnEntry : event.event != .exit || entry.region.notifyOnExit
                changes.append((rank, Change(slot: slot, event: event, isWanted: isWanted, memory: memory)))
            }
            if detectors.values[position].isAtRest, !entry.boundary.box.touches(reach) { retired.append(slot) }
        }
        for slot in retired {
            detectors[slot] = nil
            entries[slot]?.wasSeenOutside = true
        }
        // The sort is stable, so one region's events keep their order.
        return changes.sorted {
            ($0.rank, $0.change.event.timestamp, $0.change.event.identifier, $0.change.slot) < (
                $1.rank, $1.change.event.timestamp, $1.change.event.identifier, $1.change.slot
            )
        }.map(\.change)
    }

    /// For a region with no detector, which no fix has come near.
    private func isSeenOutside(_ entry: Entry) -> Bool {
        if entry.wasSeenOutside || lastGoodStep > entry.added { return true }
        guard steps > entry.added, let last else { return false }
        return entry.boundary.depth(at: last.coordinate, limit: last.assumedAccuracy) <= -last.assumedAccuracy
    }
}
