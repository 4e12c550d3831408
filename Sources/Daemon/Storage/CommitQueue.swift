import LocationSupport
import Monitoring

/// A journal entry on its way to the disk.
package struct QueuedEntry: Equatable {
    package let entry: JournalEntry
    /// Counts the entries of this run, from 1.
    package let ordinal: Int
}

/// Decides what is committed when, and what happens when a commit is late or fails. Whatever waits during one commit
/// shares the next.
struct CommitQueue {
    enum Effect: Equatable {
        case stored(QueuedEntry, sequence: Int64)
        /// These have waited too long, and go out before they are stored.
        case late([QueuedEntry])
        case problem(String?)
        case finished(ticket: Int, Failure?)
    }

    /// Seconds that an alarm waits for the disk, and between attempts while it fails.
    static let lateAfter = 1.0
    static let retryInterval = 2.0
    /// While the disk fails, the oldest events beyond this are given up.
    static let mostWaitingEvents = 10_000

    private enum Kind {
        /// It fails if its commit does. The others have happened, and are tried until they are stored.
        case request(ticket: Int)
        case event(ordinal: Int, queued: Uptime)
        case state
    }

    private struct Job {
        let write: Write
        let kind: Kind

        var entry: QueuedEntry? {
            guard case .append(let entry) = write, case .event(let ordinal, _) = kind else { return nil }
            return QueuedEntry(entry: entry, ordinal: ordinal)
        }
    }

    private(set) var problem: String?
    /// The ordinal of the last entry that has gone out, late or stored.
    private(set) var lastAnnounced = 0
    private(set) var lastOrdinal = 0
    private var lastTicket = 0
    private var waiting: [Job] = []
    private var committing: [Job] = []
    private var lateAt: Uptime?
    private var retryAt: Uptime?

    var count: Int { waiting.count + committing.count }
    var eventCount: Int { entries(after: 0).count }
    var isCommitDue: Bool { !waiting.isEmpty && committing.isEmpty && retryAt == nil }
    /// When to call `expire`.
    var deadline: Uptime? { lateAt.map { min($0, retryAt ?? $0) } ?? retryAt }
    var waitingWrites: [Write] { waiting.map(\.write) }

    /// Those after `ordinal` that have gone out but are not stored, oldest first.
    func lateEntries(after ordinal: Int) -> [QueuedEntry] {
        ordinal >= lastAnnounced ? [] : entries(after: ordinal).filter { $0.ordinal <= lastAnnounced }
    }

    mutating func record(_ write: Write, now: Uptime) {
        guard case .append = write else { return add(Job(write: write, kind: .state)) }
        lastOrdinal += 1
        lateAt = lateAt ?? now + Self.lateAfter
        add(Job(write: write, kind: .event(ordinal: lastOrdinal, queued: now)))
    }

    /// Returns the ticket that `finished` will name.
    mutating func request(_ write: Write) -> Int {
        lastTicket += 1
        add(Job(write: write, kind: .request(ticket: lastTicket)))
        return lastTicket
    }

    mutating func beginCommit() -> [Write] {
        swap(&waiting, &committing)
        return committing.map(\.write)
    }

    /// Events come before answers, so that no event of a region follows the answer that it was removed.
    mutating func finishCommit(_ result: Result<[Int64], Failure>, now: Uptime) -> [Effect] {
        let jobs = committing
        committing = []
        switch result {
        case .success(let sequences):
            let entries = jobs.compactMap(\.entry)
            lastAnnounced = max(lastAnnounced, entries.last?.ordinal ?? 0)
            lateAt = firstUnannouncedTime.map { $0 + Self.lateAfter }
            return setProblem(nil) + zip(entries, sequences).map(Effect.stored) + Self.answers(to: jobs, nil)
        case .failure(let failure):
            if waiting.isEmpty { retryAt = now + Self.retryInterval }
            waiting = Self.condensed(jobs) + waiting
            let effects = setProblem(failure.description) + announceLateEntries() + Self.answers(to: jobs, failure)
            guard waiting.isEmpty else { return effects }
            // With nothing to try again, we would not learn of a recovery.
            retryAt = nil
            return effects + setProblem(nil)
        }
    }

    mutating func expire(now: Uptime) -> [Effect] {
        if let due = retryAt, due <= now { retryAt = nil }
        guard let due = lateAt, due <= now else { return [] }
        let slow =
            "the disk takes more than \(Int(Self.lateAfter)) s to store an event; check it, or name another state-dir"
        return setProblem(problem ?? slow) + announceLateEntries()
    }

    private mutating func add(_ job: Job) {
        waiting.append(job)
        retryAt = nil
    }

    private var firstUnannouncedTime: Uptime? {
        for job in waiting {
            if case .event(let ordinal, let queued) = job.kind, ordinal > lastAnnounced { return queued }
        }
        return nil
    }

    /// It searches from the end, since thousands may wait of which only the last is wanted.
    private func entries(after ordinal: Int) -> [QueuedEntry] {
        [waiting, committing].lazy.flatMap { $0.reversed() }.compactMap(\.entry).prefix { $0.ordinal > ordinal }
            .map(\.self).reversed()
    }

    private mutating func announceLateEntries() -> [Effect] {
        let late = entries(after: lastAnnounced)
        (lastAnnounced, lateAt) = (lastOrdinal, nil)
        return late.isEmpty ? [] : [.late(late)]
    }

    private mutating func setProblem(_ new: String?) -> [Effect] {
        guard new != problem else { return [] }
        problem = new
        return [.problem(new)]
    }

    private static func answers(to jobs: [Job], _ failure: Failure?) -> [Effect] {
        jobs.compactMap { if case .request(let ticket) = $0.kind { .finished(ticket: ticket, failure) } else { nil } }
    }

    /// Drops the requests, and keeps the last write of each state and value, and the newest events.
    private static func condensed(_ jobs: [Job]) -> [Job] {
        var (rows, keys, events) = (Set<Int64>(), Set<String>(), 0)
        return jobs.reversed().filter { job in
            if case .request = job.kind { return false }
            switch job.write {
            case .region(.setMemory(let row, _)): return rows.insert(row).inserted
            case .setValue(let key, _): return keys.insert(key).inserted
            case .region(.put), .region(.delete): return true
            case .append:
                events += 1
                return events <= mostWaitingEvents
            }
        }.reversed()
    }
}
