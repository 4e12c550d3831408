import History
import LocationModel
import LocationProtocol
import LocationSupport
import Monitoring
import Positioning
import Scheduling
import Storage

/// Joins `HistoryRecorder` to its timer and its file. That has a thread of its own, so an alarm never waits for it.
final class HistoryService {
    private unowned let service: LocationService
    private let file: any HistoryPersistence
    private let worker: any WorkQueue
    private let runtime: any Runtime
    private var recorder: HistoryRecorder
    private var problem: String?
    private var hasFollowed = false
    private lazy var timer = Timer(on: runtime) { [unowned self] in commit() }

    /// A history that cannot be read must not keep the alarms from being watched.
    init(of service: LocationService, in file: any HistoryPersistence, worker: any WorkQueue, on runtime: any Runtime) {
        (self.service, self.file, self.worker, self.runtime) = (service, file, worker, runtime)
        var state = HistoryState()
        do { state = try file.load() } catch {
            problem = error.description
            runtime.log(.error, error.description)
        }
        recorder = HistoryRecorder(
            state, settings: service.store[StoredKeys.history] ?? HistorySettings(), now: runtime.uptime)
    }

    var isEnabled: Bool { recorder.settings.isEnabled }

    var status: HistoryStatus? {
        guard !recorder.isIdle || problem != nil else { return nil }
        return HistoryStatus(enabled: isEnabled, keepDays: recorder.settings.keepDays, problem: problem)
    }

    /// The first call also ends the watches of regions that went while the daemon was down.
    func follow(_ keys: [RegionKey], isWatchingAny: Bool) {
        let all = hasFollowed ? keys : keys + recorder.watchedRegions
        hasFollowed = true
        let catalog = service.regions.catalog
        recorder.follow(
            all.map { ($0, catalog.region($0)?.alarm != nil) }, isWatchingAny: isWatchingAny, now: runtime.uptime)
        timer.follow(recorder.deadline)
    }

    func note(_ fix: Fix, now: Now) {
        guard !recorder.isIdle else { return }
        recorder.note(fix, now: now)
        timer.deadline = recorder.deadline
    }

    func get(_ query: HistoryQuery, _ address: ReplyAddress, _ session: Session) throws(LocationError) {
        let catalog = service.regions.catalog
        let region = try query.identifier.flatMap { name throws(LocationError) in
            catalog.key(of: try catalog.slot(of: name, for: session.client))
        }
        guard let search = recorder.search(query, region: region, now: runtime.uptime) else {
            throw .invalid("the region that \"identifier\" names has no alarm; give \"from\" in its place")
        }
        answer(address, session) { [file] () throws(Failure) in
            try file.page(search)
        } with: { [unowned service] page in
            let refusal = session.permission.refusal(of: .getHistory(query))
            return refusal.map { .error(service.error($0, for: session)) } ?? .history(page)
        }
    }

    func set(isEnabled: Bool, keepDays: Double?, _ address: ReplyAddress, _ session: Session) {
        var settings = recorder.settings
        (settings.isEnabled, settings.keepDays) = (isEnabled, keepDays ?? settings.keepDays)
        session.suspend()
        service.store.request(StoredKeys.history, toBe: settings) { [self, settings] failure in
            if failure == nil { recorder.apply(settings, now: runtime.uptime) }
            timer.follow(recorder.deadline)
            session.reply(
                Reply(failure.map { LocationError(.historyFailure, "nothing was changed: \($0)") }), to: address)
            session.resume()
            service.statuses.publishChanges()
        }
    }

    func erase(_ span: TimeSpan, _ address: ReplyAddress, _ session: Session) {
        let lasting = recorder.prepareToErase(now: runtime.uptime)
        answer(address, session) { [file] () throws(Failure) in
            try file.erase(span)
            file.add(lasting)
        } with: { _ in
            .done
        }
        recorder.noteErased(everything: span == .always)
        commit(evenIfEmpty: true)
    }

    /// Makes a last attempt to store what waits.
    func close(then completion: @escaping () -> Void) {
        guard !recorder.isIdle || recorder.deadline != nil || worker.isBusy else { return completion() }
        commit()
        timer.cancel()
        worker.run({ [file] in file.close() }, then: completion)
    }

    /// The session takes no other request meanwhile, which bounds the work that it can queue.
    private func answer<Value: Sendable>(
        _ address: ReplyAddress, _ session: Session, after work: @escaping @Sendable () throws(Failure) -> Value,
        with reply: @escaping (Value) -> Reply
    ) {
        session.suspend()
        worker.run { [file, writes = recorder.takeWrites()] in
            file.add(writes)
            return Result(catching: work)
        } then: { result in
            switch result {
            case .success(let value): session.reply(reply(value), to: address)
            case .failure(let failure): session.reply(.error(LocationError(.historyFailure, "\(failure)")), to: address)
            }
            session.resume()
        }
    }

    private func commit(evenIfEmpty: Bool = false) {
        let writes = recorder.commit(now: runtime.uptime)
        timer.follow(recorder.deadline)
        guard !writes.isEmpty || evenIfEmpty else { return }
        worker.run { [file] in
            file.add(writes)
            return Result { () throws(Failure) in try file.commit() }
        } then: { [unowned self] in
            finishCommit($0)
        }
    }

    private func finishCommit(_ result: Result<Int64?, Failure>) {
        let before = problem
        switch result {
        case .success(let oldest):
            recorder.noteCommitted(oldest: oldest)
            problem = nil
        case .failure(let failure):
            recorder.noteFailure(now: runtime.uptime)
            problem = failure.description
        }
        timer.follow(recorder.deadline)
        guard problem != before else { return }
        runtime.log(problem == nil ? .info : .error, problem ?? "the history can be written again")
        service.summarize()
        service.statuses.publishChanges()
    }
}
