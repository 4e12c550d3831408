import Access
import LocationModel
import LocationProtocol
import Monitoring

/// Checks one subscription to a journaled topic: each event comes once, in order and soon.
final class Reading {
    /// Seconds within which an event must come, once neither the disk nor the reader holds it up.
    private static let deliveryTime = 2.0
    /// Timestamps are rounded to this many seconds.
    private static let rounding = 0.001

    let topic: Topic
    /// The last sequence that was received or asked for.
    private(set) var position: Int64
    private unowned let world: World
    private let reader: String
    private let principal: Principal
    private let began: Double
    private let asksForPast: Bool
    private var heard: Set<String> = []
    /// Those that came as not durable, and must come again.
    private var unconfirmed: [String] = []
    private var owed: [(event: String, since: Double)] = []
    private var mayHaveGap = false
    private var insideByRegion: [String: Bool] = [:]

    init(_ topic: Topic, since: Int64?, by reader: String, _ principal: Principal, in world: World) {
        (self.topic, self.reader, self.principal, self.world) = (topic, reader, principal, world)
        (began, asksForPast, position) = (world.timeline.now, since != nil, since ?? 0)
        for entry in world.journal.stored.dropFirst(Int(position)) + world.journal.waiting { offer(entry) }
    }

    private var timeline: Timeline { world.timeline }

    /// Call it once for each entry, when it is first given to the disk.
    func offer(_ entry: JournalEntry) {
        if isOwed(entry), !heard.contains(entry.event.summary) { owed.append((entry.event.summary, timeline.now)) }
    }

    func noteSkipped() {
        timeline.require(world.hasShortJournal, "lost: \(reader) was told of a gap in a journal that has none")
        timeline.count("gaps told")
        mayHaveGap = true
    }

    func receive(sequence: Int64) {
        guard let entry = world.journal[sequence], sequence > position else {
            return timeline.require(false, "order: \(reader) got sequence \(sequence) after \(position)")
        }
        for missed in world.journal.stored[Int(position)..<Int(sequence) - 1]
        where isOwed(missed) || (mayHaveGap && unconfirmed.contains(missed.event.summary)) {
            timeline.require(mayHaveGap, "lost: \(reader) got \(sequence) but not \(missed.event.summary)")
            owed.removeAll { $0.event == missed.event.summary }
            unconfirmed.removeAll { $0 == missed.event.summary }
        }
        let event = entry.event.summary
        position = sequence
        timeline.require(
            unconfirmed.first.map { $0 == event } ?? true || world.disk.overdueUntil >= began,
            "order: \(reader) got \(event) after the later \(unconfirmed[0])")
        if let index = unconfirmed.firstIndex(of: event) { unconfirmed.remove(at: index) } else { hear(event) }
    }

    func receive(late event: JournalEvent) {
        timeline.count(event.time < began ? "late events from before a subscription" : "late events")
        hear(event.summary)
        unconfirmed.append(event.summary)
    }

    func receive(unmarked event: JournalEvent) {
        hear(event.summary)
        guard case .region(let crossing) = event, crossing.event != .dwell else { return }
        let isInside = crossing.event == .enter
        timeline.require(
            insideByRegion.updateValue(isInside, forKey: crossing.identifier) != isInside,
            "alternation: \(reader) got \(crossing.event) of \(crossing.identifier) twice running")
    }

    /// `readingSince` is when the client last began to read what it is sent.
    func checkDelivery(readingSince: Double) {
        guard let (event, since) = owed.first else { return }
        timeline.require(
            timeline.now < max(since, readingSince, world.disk.slowUntil) + Self.deliveryTime,
            "lost: \(reader) is still waiting for \(event)")
    }

    func checkEnd() {
        timeline.require(unconfirmed.isEmpty, "lost: \(reader) never got \(unconfirmed[0]) with a sequence")
    }

    private func isOwed(_ entry: JournalEntry) -> Bool {
        entry.event.topic == topic && (entry.owner.user ?? principal.user) == principal.user
            && (asksForPast || entry.event.time > began + Self.rounding)
    }

    private func hear(_ event: String) {
        timeline.require(heard.insert(event).inserted, "doubled: \(reader) got \(event) twice")
        owed.removeAll { $0.event == event }
    }
}
