import LocationSupport

/// The messages for a broker, in order, and what has become of them.
///
/// mosquitto closes the connection after it refuses a message, and the refusal is lost if more has been sent behind
/// it. So a message goes alone until the broker has taken one as long on its topic. A refusal is remembered for a
/// while, or each new connection would end on the same message.
package struct PublishQueue {
    private enum State: Equatable {
        case waiting, taken, refused
        case sent(message: Int32)
    }

    private struct Entry {
        /// Nil marks the end of a report.
        let publication: Publication?
        var state: State
        let isOfReport: Bool
    }

    private struct Refusal {
        var pauses = Backoff(seconds: 15...600)
        var until = Uptime(seconds: 0)
        var smallestSize = 0
    }

    private var entries: ArraySlice<Entry> = []
    /// How many of the entries are no longer waiting.
    private var startedCount = 0
    private var awaitsAnswer = false
    private var isReportRefused = false
    private var longestTaken: [String: Int] = [:]
    private var refusals: [String: Refusal] = [:]

    package init() {}

    /// One of the topics on which the last message was refused.
    package var refusedTopic: String? { refusals.keys.min() }

    /// For a new connection. What was under way may have ended the last one.
    package mutating func restart() {
        for entry in entries {
            if case .sent = entry.state, let topic = entry.publication?.topic { longestTaken[topic] = nil }
        }
        (entries, startedCount, awaitsAnswer, isReportRefused) = ([], 0, false, false)
    }

    package mutating func add(_ publications: [Publication], asReport isOfReport: Bool) {
        entries += publications.map { Entry(publication: $0, state: .waiting, isOfReport: isOfReport) }
        if isOfReport { entries.append(Entry(publication: nil, state: .taken, isOfReport: true)) }
    }

    /// What may be sent now. Call `noteSent` or `noteUnsendable` next.
    package mutating func next(now: Uptime) -> Publication? {
        while startedCount < entries.count, !awaitsAnswer {
            let index = entries.startIndex + startedCount
            if let publication = entries[index].publication {
                let refusal = refusals[publication.topic]
                guard let refusal, now < refusal.until, publication.payload.count >= refusal.smallestSize else {
                    return publication
                }
                entries[index].state = .refused
            }
            startedCount += 1
        }
        return nil
    }

    package mutating func noteSent(as message: Int32) {
        let index = entries.startIndex + startedCount
        (entries[index].state, startedCount) = (.sent(message: message), startedCount + 1)
        awaitsAnswer = entries[index].publication.map { $0.payload.count > longestTaken[$0.topic] ?? -1 } ?? false
    }

    package mutating func noteUnsendable(now: Uptime) {
        startedCount += 1
        refuse(entries.startIndex + startedCount - 1, forItsSize: true, now: now)
    }

    package mutating func noteTaken(_ message: Int32) {
        guard let index = answered(message), let publication = entries[index].publication else { return }
        entries[index].state = .taken
        longestTaken[publication.topic] = max(longestTaken[publication.topic] ?? 0, publication.payload.count)
        refusals[publication.topic] = nil
    }

    /// Returns its topic.
    package mutating func noteRefused(_ message: Int32, forItsSize: Bool, now: Uptime) -> String? {
        guard let index = answered(message) else { return nil }
        refuse(index, forItsSize: forItsSize, now: now)
        return entries[index].publication?.topic
    }

    /// For each further report that is settled, whether all of it was taken.
    package mutating func takeSettled() -> [Bool] {
        var settled: [Bool] = []
        while startedCount > 0, let entry = entries.first, entry.state == .taken || entry.state == .refused {
            if entry.isOfReport, entry.state == .refused { isReportRefused = true }
            if entry.publication == nil {
                settled.append(!isReportRefused)
                isReportRefused = false
            }
            entries.removeFirst()
            startedCount -= 1
        }
        return settled
    }

    private mutating func answered(_ message: Int32) -> Int? {
        let index = entries.prefix(startedCount).firstIndex { $0.state == .sent(message: message) }
        if index == entries.startIndex + startedCount - 1 { awaitsAnswer = false }
        return index
    }

    private mutating func refuse(_ index: Int, forItsSize: Bool, now: Uptime) {
        guard let publication = entries[index].publication else { return }
        var refusal = refusals[publication.topic] ?? Refusal()
        (refusal.until, refusal.smallestSize) = (
            now + refusal.pauses.next(), forItsSize ? publication.payload.count : 0
        )
        (entries[index].state, refusals[publication.topic], longestTaken[publication.topic]) = (.refused, refusal, nil)
    }
}
