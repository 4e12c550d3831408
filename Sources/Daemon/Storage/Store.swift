import EventLoop
import FoundationEssentials
import LocationProtocol
import LocationSupport

/// The loop's side of the database. Whatever waits during one commit shares the next.
package final class Store {
    /// An alarm waits this long for the disk.
    private static let patience = 1.0
    private static let retryInterval = 2.0
    /// While the disk fails, the oldest events beyond this are given up.
    private static let mostWaitingEvents = 10_000

    private struct Job {
        let write: Write
        let queued: Uptime
        /// A request, which fails if its commit does. Anything else has happened, and is tried until it is stored.
        var completion: ((Failure?) -> Void)?
        var isAnnounced = false

        var entry: JournalEntry? { if case .append(let entry) = write { entry } else { nil } }
    }

    /// Called for each journal entry once it is on disk, and before that, with no sequence, if the disk is late.
    package var announce: (JournalEntry, _ sequence: Int64?) -> Void = { _, _ in }
    package var problemChanged: () -> Void = {}
    package var journalLimit = 100_000
    package private(set) var newestSequence: Int64
    package private(set) var problem: String? {
        didSet {
            guard problem != oldValue else { return }
            if let problem { Log.error(problem) }
            problemChanged()
        }
    }

    private let loop: EventLoop
    private let database: Database
    private let worker: Worker
    private let encoder = JSONEncoder()
    private var values: [String: String]
    private var loadedRegions: [[StoredRegion]]
    private var waiting: [Job] = []
    private var committing: [Job] = []
    private var isDue = false
    private lazy var lateness = Timer(on: loop) { [unowned self] in announceLateEntries() }
    private lazy var retry = Timer(on: loop) { [unowned self] in isDue = true }

    package init(folder: String, on loop: EventLoop) throws(Failure) {
        self.loop = loop
        encoder.outputFormatting = .sortedKeys
        database = Database(folder: folder)
        let state = try database.load()
        (values, loadedRegions, newestSequence) = (state.values, state.regions, state.newestSequence)
        worker = try Worker(on: loop)
    }

    /// How many of the regions that were on disk at the start have not been taken.
    package var loadedRegionCount: Int { loadedRegions.joined().count }

    package func takeRegions(_ take: (StoredRegion) -> Void) {
        while let batch = loadedRegions.popLast() { for record in batch { take(record) } }
    }

    package var backlog: Int { waiting.count + committing.count }

    /// Stores something that has happened, in one commit with all else that this callback stores.
    package func record(_ write: Write) {
        waiting.append(Job(write: write, queued: .now))
        isDue = true
        if case .append = write, lateness.deadline == nil { lateness.start(after: Self.patience) }
    }

    package func request(_ write: Write, then completion: @escaping (Failure?) -> Void) {
        waiting.append(Job(write: write, queued: .now, completion: completion))
        isDue = true
    }

    package func value<Value: Decodable>(_ key: String) -> Value? {
        values[key].flatMap { try? JSONDecoder().decode(Value.self, from: Data($0.utf8)) }
    }

    /// With `completion`, the value changes only if it can be stored.
    package func set<Value: Encodable>(_ key: String, to value: Value?, then completion: ((Failure?) -> Void)? = nil) {
        let text = value.flatMap { try? encoder.encode($0) }.map { String(decoding: $0, as: UTF8.self) }
        if let completion {
            request(.setValue(key: key, text)) { [unowned self] failure in
                if failure == nil { values[key] = text }
                completion(failure)
            }
        } else if values[key] != text {
            values[key] = text
            record(.setValue(key: key, text))
        }
    }

    /// The page holds every entry announced with a sequence before `completion` is called, and none announced after.
    package func page(
        of topic: Topic, for owner: Owner, after sequence: Int64,
        then completion: @escaping (Result<JournalPage, Failure>) -> Void
    ) {
        worker.run(
            { [database] in Result { () throws(Failure) in try database.page(of: topic, for: owner, after: sequence) }
            }, then: completion)
    }

    /// Makes a last attempt to store what waits.
    package func close(then completion: @escaping () -> Void) {
        let (writes, limit) = (waiting.map(\.write), journalLimit)
        (waiting, isDue) = ([], false)
        worker.run(
            { [database] in
                if !writes.isEmpty { _ = try? database.commit(writes, journalLimit: limit) }
                database.close()
            }, then: completion)
    }

    /// Call after each of the loop's callbacks, so that a state and its event are never committed apart.
    package func commitIfDue() {
        guard isDue, committing.isEmpty else { return }
        isDue = false
        guard !waiting.isEmpty else { return }
        swap(&waiting, &committing)
        let (writes, limit) = (committing.map(\.write), journalLimit)
        worker.run { [database] in
            Result { () throws(Failure) in try database.commit(writes, journalLimit: limit) }
        } then: {
            [unowned self] in
            finish($0)
        }
    }

    private func finish(_ result: Result<[Int64], Failure>) {
        let jobs = committing
        committing = []
        switch result {
        case .success(let numbers):
            if problem != nil { Log.info("the database can be written again") }
            problem = nil
            var sequences = numbers.makeIterator()
            for job in jobs {
                job.completion?(nil)
                guard case .append(let entry) = job.write, let sequence = sequences.next() else { continue }
                newestSequence = sequence
                announce(entry, sequence)
            }
            lateness.deadline = waiting.first { $0.entry != nil && !$0.isAnnounced }.map { $0.queued + Self.patience }
        case .failure(let failure):
            waiting = Self.condensed(jobs.filter { $0.completion == nil }) + waiting
            problem = failure.description
            announceLateEntries()
            for job in jobs { job.completion?(failure) }
            // With nothing to try again, we would not learn of a recovery.
            if waiting.isEmpty {
                problem = nil
                return
            }
            retry.start(after: Self.retryInterval)
        }
    }

    private func announceLateEntries() {
        var late: [JournalEntry] = []
        func collect(_ jobs: inout [Job]) {
            for index in jobs.indices where !jobs[index].isAnnounced {
                jobs[index].isAnnounced = true
                if let entry = jobs[index].entry { late.append(entry) }
            }
        }
        collect(&committing)
        collect(&waiting)
        lateness.deadline = nil
        if !late.isEmpty, problem == nil {
            problem = "the disk takes more than 1 s to store an event; check it, or name another state-dir"
        }
        for entry in late { announce(entry, nil) }
    }

    /// Keeps the last word on each region and value, and the newest events.
    private static func condensed(_ jobs: [Job]) -> [Job] {
        var (rows, keys, events) = (Set<Int64>(), Set<String>(), 0)
        return jobs.reversed().filter { job in
            switch job.write {
            case .setMemory(let row, _): return rows.insert(row).inserted
            case .setValue(let key, _): return keys.insert(key).inserted
            case .putRegion, .deleteRegion: return true
            case .append:
                events += 1
                return events <= mostWaitingEvents
            }
        }.reversed()
    }
}
