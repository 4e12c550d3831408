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
        var isKnownOutside: Bool

        var boundary: Boundary {
            let circle = region.circle ?? (Coordinate(latitude: 0, longitude: 0), 0)
            return polygons.map(Boundary.polygons) ?? .circle(center: circle.center, radius: circle.radius)
        }
    }

    private struct Place {
        let coordinate: Coordinate
        let accuracy: Double
        let reach: Double

        init(_ step: Step) {
            (coordinate, accuracy) = (step.location.coordinate, step.location.assumedAccuracy)
            reach = Arming.reach(of: step)
        }

        func isNear(_ boundary: Boundary) -> Bool {
            boundary.box.touches(Box(around: coordinate, radius: reach))
                && boundary.depth(at: coordinate, limit: reach + 1) > -reach
        }
    }

    /// Metres. A new shape this near to where the old one was being left is the same watch, and owes that exit.
    private static let sameEdge = 50.0

    private var entries: [Entry?] = []
    private var freeSlots: [Int] = []
    private var index = RegionIndex()
    /// Only for regions that the receiver is in or near. All others are outside, at no cost.
    private var detectors: [Int: CrossingDetector] = [:]
    private var steps = 0
    private var lastSoundStep = 0
    /// The last fix, the last usable one, and the last that was borne out. A region that is added near any is armed.
    private var last: Place?
    private var lastUsable: Place?
    private var lastSound: Place?
    /// Seconds after the last step until a region's event is overdue; nil if no fix lies far past any boundary.
    package private(set) var timeLeft: Double?
    /// The regions whose event is overdue because the fixes lack their `requiredAccuracy`.
    package private(set) var starved: [Int] = []

    package init() {}

    package var isEmpty: Bool { entries.count == freeSlots.count }

    package mutating func reserve(_ count: Int) { entries.reserveCapacity(count + count / 8) }

    /// Returns the region's slot, which is its name here until it is removed.
    /// `unconfirmedExit` is that of the shape which it replaces.
    package mutating func add(
        _ region: Region, boundary: Boundary, memory: RegionMemory? = nil, unconfirmedExit: Coordinate? = nil
    ) -> Int {
        let slot = freeSlots.popLast() ?? entries.count
        if slot == entries.count { entries.append(nil) }
        let polygons: PolygonBoundary? = if case .polygons(let polygons) = boundary { polygons } else { nil }
        entries[slot] = Entry(region: region, polygons: polygons, added: steps, isKnownOutside: memory != nil)
        index.insert(slot, box: boundary.box)
        if let memory {
            if memory.enteredAt != nil { detectors[slot] = CrossingDetector(memory: memory) }
        } else {
            func isNear(_ place: Place?) -> Bool { place?.isNear(boundary) ?? false }
            let wasLeaving = unconfirmedExit.map { boundary.depth(at: $0, limit: Self.sameEdge + 1) > -Self.sameEdge }
            let (isOwed, wasNear) = (isNear(lastSound) || wasLeaving == true, isNear(last) || isNear(lastUsable))
            if isOwed || wasNear { detectors[slot] = CrossingDetector(arming: Arming(isOwed: isOwed, wasNear: true)) }
        }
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

    package func unconfirmedExit(of slot: Int) -> Coordinate? { detectors[slot]?.unconfirmedExit }

    package func boundary(of slot: Int) -> Boundary? { entries[slot]?.boundary }

    package func state(of slot: Int) -> Region.State {
        guard let entry = entries[slot] else { return .unknown }
        if let detector = detectors[slot] { return detector.state }
        if hasSide(entry) { return .outside }
        guard steps > entry.added, let last else { return .unknown }
        return entry.boundary.depth(at: last.coordinate, limit: last.accuracy) <= -last.accuracy ? .outside : .unknown
    }

    /// Unlike `state`, this never rests on a single fix, which may be a stray.
    package func confirmedState(of slot: Int) -> Region.State {
        let isConfirmed = detectors[slot]?.hasSide ?? entries[slot].map(hasSide) ?? false
        return isConfirmed ? state(of: slot) : .unknown
    }

    /// With no step, it has only the state.
    package func proximity(of slot: Int, at step: Step?) -> Proximity? {
        guard let entry = entries[slot] else { return nil }
        var proximity = Proximity(identifier: entry.region.identifier, state: state(of: slot))
        guard let step else { return proximity }
        let (here, boundary) = (step.location.coordinate, entry.boundary)
        proximity.timestamp = step.location.timestamp
        proximity.depth = boundary.depth(at: here, limit: Region.largestRadius)
        proximity.margin =
            BoundaryGeometry(step: step, region: entry.region, boundary: boundary, isInside: proximity.state == .inside)
            .margin
        if let way = entry.region.circle.map({ Geodesic(from: here, to: $0.center) }) {
            (proximity.distance, proximity.bearing) = (way.distance, way.bearing)
        }
        return proximity
    }

    /// The memories of the regions that hold the receiver.
    package var stays: [(slot: Int, memory: RegionMemory)] {
        detectors.filter(\.value.isInside).map { ($0, $1.memory) }
    }

    /// Follows a clock that has leapt.
    package mutating func shiftTimes(by step: ClockStep) {
        for slot in Array(detectors.keys) { detectors[slot]?.shiftTimes(by: step) }
    }

    /// Call it when the sources stop, after which the receiver may be anywhere.
    package mutating func forgetPlace() {
        (last, lastUsable, lastSound, timeLeft) = (nil, nil, nil, nil)
        for slot in Array(detectors.keys) { detectors[slot]?.forgetDoubt() }
    }

    /// Makes it as if the regions that hold the receiver had been entered at `time`. Returns their new memories.
    package mutating func restartStays(at time: Timestamp, where matches: (_ slot: Int) -> Bool)
        -> [(slot: Int, memory: RegionMemory)]
    {
        let slots = detectors.keys.filter(matches)
        for slot in slots { detectors[slot]?.restartStay(at: time) }
        return slots.compactMap { slot in detectors[slot].flatMap { $0.isInside ? (slot, $0.memory) : nil } }
    }

    /// A region that is not watched follows the receiver, but has no dwell and is never overdue.
    package mutating func process(_ step: Step, isWatched: (_ slot: Int) -> Bool = { _ in true }) -> [Change] {
        steps += 1
        // This step bears out the last fix, and a region that was near that one has a detector.
        if step.isSound, last?.reach ?? 0 > 0 { lastSoundStep = steps }
        last = Place(step)
        if step.isUsable { lastUsable = last }
        if step.isSound { lastSound = last }
        timeLeft = nil
        if !starved.isEmpty { starved = [] }
        guard !isEmpty else { return [] }
        let reach = Box(
            around: step.location.coordinate,
            radius: min(step.fix.accuracy, Usability.worstAccuracy) + Self.travel(step))
        var found: [Int] = []
        index.forEach(touching: reach) { if detectors[$0] == nil { found.append($0) } }
        for slot in found {
            detectors[slot] = CrossingDetector(arming: entries[slot].map(hasSide) == true ? nil : Arming())
        }
        return detectors.isEmpty ? [] : judgeAll(step, within: reach, isWatched: isWatched)
    }

    /// No pass is inferred along a jump, so a wild fix does not wake every region on its way.
    private static func travel(_ step: Step) -> Double { step.leg.map { $0.isJump ? 0 : $0.path.distance } ?? 0 }

    private mutating func judgeAll(_ step: Step, within reach: Box, isWatched: (Int) -> Bool) -> [Change] {
        var changes: [(rank: Int, change: Change)] = []
        var retired: [Int] = []
        var position = detectors.startIndex
        while position != detectors.endIndex {
            let slot = detectors.keys[position]
            defer { detectors.formIndex(after: &position) }
            guard var entry = entries[slot] else { continue }
            if entry.region.dwellTime != nil, !isWatched(slot) { entry.region.dwellTime = nil }
            // Leaving one place comes before entering the next.
            let rank = detectors.values[position].isInside ? 0 : 1
            detectors.values[position].judge(step, region: entry.region, boundary: entry.boundary) { event, memory in
                let isWanted =
                    event.event == .enter
                    ? entry.region.notifyOnEntry : event.event != .exit || entry.region.notifyOnExit
                changes.append((rank, Change(slot: slot, event: event, isWanted: isWanted, memory: memory)))
            }
            if let left = detectors.values[position].doubt.timeLeft(at: step, for: entry.region), isWatched(slot) {
                // One user's `requiredAccuracy` must not sound everybody's alarm.
                if !detectors.values[position].doubt.isSelfInflicted {
                    timeLeft = min(timeLeft ?? left, left)
                } else if left <= 0, detectors.values[position].isIgnoring {
                    starved.append(slot)
                }
            }
            if detectors.values[position].isAtRest, !entry.boundary.box.touches(reach) { retired.append(slot) }
        }
        for slot in retired {
            detectors[slot] = nil
            entries[slot]?.isKnownOutside = true
        }
        // The sort is stable, so one region's events keep their order.
        return changes.sorted {
            ($0.rank, $0.change.event.timestamp, $0.change.event.identifier, $0.change.slot) < (
                $1.rank, $1.change.event.timestamp, $1.change.event.identifier, $1.change.slot
            )
        }.map(\.change)
    }

    /// For a region with no detector, which no fix has come near.
    private func hasSide(_ entry: Entry) -> Bool { entry.isKnownOutside || lastSoundStep > entry.added }
}
