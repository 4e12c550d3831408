import Access
import LocationModel
import LocationProtocol
import Monitoring

/// Every entry that the disk has taken, and those that it has refused. It checks the story that they tell.
final class Journal {
    /// Seconds by which an event's times may precede the moment that it was made: a successor's last fix is published
    /// late, and a crossing is placed on the leg that led to a fix.
    private static let fixAge = 3.0
    private static let longestLeg = 11.0

    /// The entry with the sequence 1 comes first.
    private(set) var stored: [JournalEntry] = []
    /// Those that this process has yet to store.
    var waiting: [JournalEntry] = []
    private(set) var lastCrossing: [String: RegionEvent] = [:]
    private(set) var isBlind = false
    private unowned let world: World
    private var haveDwelt: Set<String> = []
    /// For each user, the last time at which the regions were surely not watched in this process.
    private var lastStart = 0.0
    private var lastDenied: [UInt32: [ClosedRange<Double>]] = [:]
    /// For each user, the last time at which they may not have been watched.
    private(set) var lastDoubtful: [UInt32: Double] = [:]

    init(of world: World) { self.world = world }

    subscript(sequence: Int64) -> JournalEntry? {
        stored.indices.contains(Int(sequence) - 1) ? stored[Int(sequence) - 1] : nil
    }

    func noteStart() { (waiting, lastDenied, lastStart) = ([], [:], world.timeline.now) }

    /// Call it with the permissions that have held since `earlier`.
    func note(_ permissions: Permissions, since earlier: Double) {
        let now = world.timeline.now
        for user in Permissions.people.map(\.user) {
            let isWatched = permissions.watchesRegions(of: user)
            if isWatched != true { lastDoubtful[user] = now }
            // A denial that never reached the disk ended with its process.
            guard isWatched == false, earlier >= lastStart else { continue }
            let start = lastDenied[user]?.last?.upperBound == earlier ? lastDenied[user]?.removeLast().lowerBound : nil
            lastDenied[user, default: []].append((start ?? earlier)...now)
        }
    }

    func add(_ entry: JournalEntry, sequence: Int64) {
        world.timeline.note("stored \(sequence): \(entry.event.summary)")
        world.timeline.require(sequence == stored.count + 1, "order: sequence \(sequence) follows \(stored.count)")
        world.timeline.require(!stored.contains(entry), "doubled: \(entry.event.summary) is stored twice")
        world.timeline.require(
            waiting.first.map { $0 == entry } ?? true, "order: \(entry.event.summary) is stored ahead of its turn")
        waiting = Array(waiting.dropFirst())
        stored.append(entry)
        switch entry.event {
        case .region(let event):
            checkAlternation(of: event, owner: entry.owner.user)
            if let user = entry.owner.user { checkTimes(of: event, for: user) }
        case .blind, .resumed:
            let begins = if case .blind = entry.event { true } else { false }
            world.timeline.require(begins != isBlind, "alternation: \(entry.event.summary) follows another")
            isBlind = begins
        case .visit, .significantChange, .degraded, .restored, .alarm:
            break
        }
    }

    /// A region's state moves on with no event while its owner is not allowed.
    func mayHaveMissedCrossings(of identifier: String, owner: UInt32?) -> Bool {
        let last = lastCrossing[identifier].map { Timeline.seconds(of: $0.location.timestamp) }
        return owner.flatMap { lastDoubtful[$0] }.map { $0 >= last ?? world.regions[identifier]?.added ?? 0 } ?? false
    }

    private func checkAlternation(of event: RegionEvent, owner: UInt32?) {
        let (name, wasInside) = (event.identifier, lastCrossing[event.identifier]?.event == .enter)
        if !mayHaveMissedCrossings(of: name, owner: owner) {
            world.timeline.count("crossings checked for alternation")
            let fits = event.event == .enter ? !wasInside : wasInside
            world.timeline.require(fits, "alternation: \(event.event) of \(name) while \(wasInside ? "in" : "out")side")
            world.timeline.require(
                event.event != .dwell || !haveDwelt.contains(name), "doubled: a second dwell in one stay in \(name)")
        }
        if event.event == .dwell {
            haveDwelt.insert(name)
        } else {
            haveDwelt.remove(name)
            lastCrossing[name] = event
        }
    }

    private func checkTimes(of event: RegionEvent, for user: UInt32) {
        let made = Timeline.seconds(of: event.location.timestamp)
        let stay = event.event == .dwell ? world.regions[event.identifier]?.dwellTime ?? 0 : 0
        let told = Timeline.seconds(of: event.timestamp) - stay
        for denied in lastDenied[user] ?? [] where denied.lowerBound < made {
            world.timeline.require(
                made + Self.fixAge > denied.upperBound && told + Self.longestLeg > denied.upperBound,
                "privacy: \(event.event) of \(event.identifier) tells of a time when \(user) was not allowed")
        }
    }
}

extension JournalEvent {
    /// Tells an event from every other. A greeting may word the reason of a blindness anew.
    var summary: String {
        switch self {
        case .region(let event): "\(event.event) \(event.identifier) at \(Timeline.seconds(of: event.timestamp))"
        case .blind: "blind at \(time)"
        case .resumed: "resumed at \(time)"
        case .degraded(let identifier, _, _): "degraded \(identifier) at \(time)"
        case .restored(let identifier, _, _): "restored \(identifier) at \(time)"
        case .alarm(let alarm): "\(alarm.event) \(alarm.identifier) at \(time)"
        case .significantChange(let location): "change at \(time) to \(location.coordinate.longitude)"
        case .visit(_, _, let departure): "\(departure == nil ? "arrival" : "departure") at \(time)"
        }
    }

    /// The event was made no sooner than this.
    var time: Double {
        let timestamp =
            switch self {
            case .region(let event): event.location.timestamp
            case .blind(_, let time), .resumed(let time), .degraded(_, _, let time), .restored(_, _, let time): time
            case .alarm(let alarm): alarm.timestamp
            case .significantChange(let location): location.timestamp
            case .visit(_, let arrival, let departure): departure ?? arrival
            }
        return Timeline.seconds(of: timestamp)
    }
}
