import Access
import LocationProtocol
import LocationSupport
import Monitoring
import Motion
import Scheduling

package protocol StoreOwner: AnyObject {
    /// Called for each journal entry once it is on disk.
    func announce(_ stored: QueuedEntry, sequence: Int64)
    /// Called before that if the disk is late.
    func announce(late: [QueuedEntry])
    func storeProblemChanged()
    var hasSignificantChangeSubscribers: Bool { get }
}

/// The loop's side of the database.
package final class Store {
    package static let usualJournalLimit = 100_000

    package weak var owner: (any StoreOwner)?
    package var journalLimit = usualJournalLimit
    package private(set) var newestSequence: Int64
    package private(set) var problem: String?

    private let runtime: any Runtime
    private let persistence: any Persistence
    private let worker: any WorkQueue
    private var loaded: StoredState
    private var queue = CommitQueue()
    private var identity: JournalIdentity
    private var completions: [Int: (Failure?) -> Void] = [:]
    private var isClosed = false
    private var hasUnsyncedCommit = false
    private lazy var timer = Timer(on: runtime) { [unowned self] in apply(queue.expire(now: runtime.uptime)) }

    package init(_ persistence: any Persistence, holding state: StoredState, on runtime: any Runtime) throws(Failure) {
        self.runtime = runtime
        self.persistence = persistence
        (loaded, newestSequence) = (state, state.newestSequence)
        identity = JournalIdentity(of: state, ifNew: .random(in: .min ... .max))
        worker = try runtime.makeWorkQueue()
    }

    package var backlog: Int { queue.count }
    /// What `newestSequence` will be once all that waits is stored.
    package var newestQueuedSequence: Int64 { newestSequence + Int64(queue.eventCount) }
    package var lastAnnounced: Int { queue.lastAnnounced }
    /// The ordinal of the entry that was recorded last.
    package var lastOrdinal: Int { queue.lastOrdinal }

    /// The newest sequence, with what tells this journal from another. That is stored once somebody knows it.
    package func revealJournalEnd() -> JournalPlace {
        syncIfBehind()
        if let write = identity.reveal() { request(write) { _ in } }
        return JournalPlace(sequence: newestSequence, journal: identity.text, runs: identity.runs)
    }

    package func lateEntries(after ordinal: Int) -> [QueuedEntry] { queue.lateEntries(after: ordinal) }

    /// The regions that were on disk at the start. They can be taken once.
    package func takeCatalog() -> RegionCatalog {
        var catalog = RegionCatalog(capacity: loaded.regions.joined().count)
        while let batch = loaded.regions.popLast() {
            for (record, boundary) in batch { catalog.restore(record, boundary: boundary) }
        }
        return catalog
    }

    /// Those that stood at the start. They can be taken once.
    package func takeDegradations() -> [Degradation] {
        defer { loaded.degradations = [] }
        return loaded.degradations
    }

    /// Those that stood at the start. They can be taken once.
    package func takeAlarms() -> [StoredAlarm] {
        defer { loaded.alarms = [] }
        return loaded.alarms
    }

    /// It blocks, so call it only at the start.
    package func readLastPlace() -> LastKnownPlace? { persistence.lastPlace() }

    /// Nil erases it.
    package func keep(lastPlace: LastKnownPlace?) {
        guard !isClosed else { return }
        worker.run({ [persistence] in persistence.keep(lastPlace: lastPlace) }, then: {})
    }

    /// Stores something that has happened, in one commit with all else that this callback stores.
    package func record(_ write: Write) {
        queue.record(write, now: runtime.uptime)
        timer.deadline = queue.deadline
    }

    /// Stores something that is given up if its commit fails.
    package func request(_ write: Write, then completion: @escaping (Failure?) -> Void) {
        completions[queue.request(write)] = completion
    }

    package subscript<Value>(key: StoredKey<Value>) -> Value? {
        get { loaded.values[key.name].flatMap(key.decode) }
        set {
            let text = newValue.flatMap(key.encode)
            guard loaded.values[key.name] != text else { return }
            loaded.values[key.name] = text
            record(.setValue(key: key.name, text))
        }
    }

    /// The value changes only if it can be stored.
    package func request<Value>(
        _ key: StoredKey<Value>, toBe value: Value, then completion: @escaping (Failure?) -> Void
    ) {
        guard let text = key.encode(value) else { return completion(Failure("it holds a number that is not valid")) }
        request(.setValue(key: key.name, text)) { [unowned self] failure in
            if failure == nil { loaded.values[key.name] = text }
            completion(failure)
        }
    }

    /// The page holds every entry announced with a sequence before `completion` is called, and none announced after.
    package func page(
        of topic: Topic, for owner: Owner, after sequence: Int64, identifiers: Set<String>?,
        then completion: @escaping (JournalPage) -> Void
    ) {
        syncIfBehind()
        worker.run(
            { [persistence] in
                var page = persistence.page(of: topic, for: owner, after: sequence)
                if let identifiers { page.narrow(to: identifiers) }
                return page
            }, then: completion)
    }

    /// Call after each of the loop's callbacks, so that a state and its event are never committed apart.
    package func commitIfDue() {
        guard queue.isCommitDue, !isClosed else { return }
        let writes = identity.adding(to: queue.beginCommit())
        // A drive would wear an SD card with a sync every 500 m, for events that nobody waits for.
        let syncs = !writes.allSatisfy(\.isRoutine) || owner?.hasSignificantChangeSubscribers != false
        hasUnsyncedCommit = hasUnsyncedCommit || !syncs
        worker.run { [persistence, journalLimit] in
            Result { () throws(Failure) in try persistence.commit(writes, journalLimit: journalLimit, syncs: syncs) }
        } then: { [unowned self] result in
            if case .success(let sequences) = result { identity.noteCommit(hadEvents: !sequences.isEmpty) }
            if case .success = result, problem != nil { runtime.log(.info, "the database can be written again") }
            apply(queue.finishCommit(result, now: runtime.uptime))
        }
    }

    /// Makes a last attempt to store what waits, once the commit that is under way has ended.
    package func close(then completion: @escaping () -> Void) {
        isClosed = true
        worker.run {
        } then: { [unowned self] in
            worker.run(
                { [persistence, writes = identity.adding(to: queue.waitingWrites), journalLimit] in
                    if !writes.isEmpty { _ = try? persistence.commit(writes, journalLimit: journalLimit, syncs: true) }
                    persistence.close()
                }, then: completion)
        }
    }

    /// A sequence that a client knows must not be given out again after a power cut.
    private func syncIfBehind() {
        guard hasUnsyncedCommit else { return }
        hasUnsyncedCommit = false
        worker.run({ [persistence] in persistence.sync() }, then: {})
    }

    private func apply(_ effects: [CommitQueue.Effect]) {
        timer.follow(queue.deadline)
        for effect in effects {
            switch effect {
            case .stored(let entry, let sequence):
                newestSequence = sequence
                owner?.announce(entry, sequence: sequence)
            case .late(let entries):
                owner?.announce(late: entries)
            case .problem(let new):
                problem = new
                if let new { runtime.log(.error, new) }
                owner?.storeProblemChanged()
            case .finished(let ticket, let failure):
                completions.removeValue(forKey: ticket)?(failure)
            }
        }
    }
}
