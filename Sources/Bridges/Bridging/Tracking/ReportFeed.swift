import LocationModel
import LocationProtocol

/// Puts what a tracker has to send into one order: live fixes, the history's points, and two topics of the journal.
///
/// The past is read a page at a time, and only as fast as reports are taken, so memory does not grow with an outage.
/// Nothing is given out while a source that may have something earlier has yet to answer.
package struct ReportFeed {
    package enum Question: Equatable {
        case history(HistoryQuery)
        /// Subscribe and unsubscribe at once, which gives one page.
        case page(Topic, since: Int64)
        case follow(Topic, since: Int64)
        case unfollow(Topic)
    }

    private enum Progress { case due, asked, current }

    private struct Journal {
        let topic: Topic
        var progress = Progress.due
        /// Whether the last page was empty, so that it is time to follow.
        var isAtEnd = false
        var waiting: ArraySlice<JournaledEvent> = []
    }

    /// Live fixes that wait. That is a week at rest, and a day of driving in town.
    package static let mostHeldFixes = 10_000
    /// Events of one topic beyond which the rest are left on the daemon's disk.
    private static let mostWaitingEvents = 2000
    /// After a longer gap between fixes, the earlier one may have had a wrong date, and so have hidden points.
    private static let gapInSeconds = 60.0

    /// How far the journal has been read and the positions taken. Nil without the permission for the past.
    private var place: TrackerPlace?
    private var journals: [Journal] = []
    private var held: ArraySlice<Location> = []
    private var points: ArraySlice<Location> = []
    private var history = Progress.current
    private var newestFix = Timestamp(milliseconds: 0)
    private var readsPast = false
    private var isConnected = false

    package init() {}

    package var hasWaitingEvents: Bool { journals.contains { !$0.waiting.isEmpty || $0.progress != .current } }

    /// For each new connection to the daemon. `stored` counts only the first time. No point after `newest` is read.
    package mutating func begin(at stored: TrackerPlace?, newest: Timestamp) {
        (readsPast, newestFix, history) = (stored != nil, newest, stored == nil ? .current : .due)
        isConnected = true
        if place == nil, let stored { (place, journals) = (stored, [Journal(topic: .region), Journal(topic: .alarm)]) }
        for index in journals.indices {
            (journals[index].progress, journals[index].isAtEnd) = (readsPast ? .due : .current, false)
        }
    }

    /// What has been read can still be sent while the daemon is away.
    package mutating func end() {
        isConnected = false
        for index in journals.indices { journals[index].progress = .current }
    }

    /// Call it after an outage of the server, so that the history fills in between the fixes that were held.
    package mutating func rereadHistory() { if readsPast, history == .current { history = .due } }

    /// Returns false if the oldest fix had to go.
    package mutating func hold(_ fix: Location) -> Bool {
        held.append(fix)
        guard held.count > Self.mostHeldFixes else { return true }
        held.removeFirst()
        rereadHistory()
        return false
    }

    /// Every live fix, reported or not. Points that are dated after it are of a wrong clock.
    package mutating func note(liveTime: Timestamp) {
        if liveTime - newestFix > Self.gapInSeconds { rereadHistory() }
        newestFix = liveTime
    }

    package mutating func receive(points page: [Location], hasMore: Bool) {
        points += page
        history = hasMore && !page.isEmpty ? .due : .current
    }

    /// The reply to a page's `subscribe`. If this is another journal than was asked of, the page is not taken.
    package mutating func receive(journalEnd end: JournalPlace, of topic: Topic) -> Bool {
        guard let asked = place?[topic], let index = journals.firstIndex(where: { $0.topic == topic }) else {
            return false
        }
        place?.locate(topic, before: end)
        journals[index].isAtEnd = place?[topic].sequence == asked.servedSequence(before: end)
        return journals[index].isAtEnd
    }

    package mutating func receive(_ event: JournaledEvent) {
        guard let index = journals.firstIndex(where: { $0.topic == event.topic }) else { return }
        // An event that is not on disk, or a greeting, comes with every page, and once more on following.
        guard event.sequence != nil || journals[index].progress == .current else { return }
        journals[index].waiting.append(event)
        journals[index].isAtEnd = false
        place?.advance(past: .event(event))
    }

    /// The reply to `unsubscribe`.
    package mutating func finishPage(of topic: Topic) {
        for index in journals.indices where journals[index].topic == topic { journals[index].progress = .due }
    }

    /// Each is given once.
    package mutating func takeQuestions() -> [Question] {
        guard readsPast, isConnected, let place else { return [] }
        var questions: [Question] = []
        for index in journals.indices {
            let (journal, since) = (journals[index], place[journals[index].topic].sequence)
            if journal.progress == .due, journal.waiting.count < Self.mostWaitingEvents / 2 {
                questions.append(
                    journal.isAtEnd ? .follow(journal.topic, since: since) : .page(journal.topic, since: since))
                journals[index].progress = journal.isAtEnd ? .current : .asked
            } else if journal.progress == .current, journal.waiting.count > Self.mostWaitingEvents {
                questions.append(.unfollow(journal.topic))
                journals[index].progress = .asked
            }
        }
        guard history == .due, points.isEmpty else { return questions }
        let start = place.lastSent(newestFix: newestFix).map { Timestamp(milliseconds: $0.milliseconds + 1) }
        let span = try? TimeSpan(from: start, to: newestFix)
        history = span == nil ? .current : .asked
        return questions + (span.map { [.history(HistoryQuery($0))] } ?? [])
    }

    package mutating func takeReport() -> Report? {
        let awaitsHistory = points.isEmpty && history != .current
        guard !(awaitsHistory && isConnected), journals.allSatisfy({ !$0.waiting.isEmpty || $0.progress == .current })
        else { return nil }
        // The live copy of a fix has more fields.
        while let point = points.first, point.timestamp == held.first?.timestamp { points.removeFirst() }
        let isPointFirst =
            points.first.map { point in held.first.map { point.timestamp < $0.timestamp } ?? true } ?? false
        let fix = isPointFirst ? points.first : awaitsHistory ? nil : held.first
        let earliest = journals.indices.filter { !journals[$0].waiting.isEmpty }
            .min { journals[$0].waiting.first?.sequence ?? 0 < journals[$1].waiting.first?.sequence ?? 0 }
        if let earliest, let event = journals[earliest].waiting.first,
            fix.map({ time(of: event) < $0.timestamp }) ?? true
        {
            return .event(journals[earliest].waiting.removeFirst())
        }
        guard let fix else { return nil }
        if isPointFirst { points.removeFirst() } else { held.removeFirst() }
        place?.advance(past: .position(fix))
        return .position(fix)
    }

    /// Alarms and blindness are dated by the system's clock, which may be far ahead of the receiver's. They must not
    /// keep the next crossing from its place among the positions.
    private func time(of event: JournaledEvent) -> Timestamp {
        if let fix = event.location { return fix.timestamp }
        let nextCrossing = journals.lazy.flatMap(\.waiting).first { $0.location != nil }
        return min(event.timestamp, nextCrossing?.location?.timestamp ?? event.timestamp)
    }
}
