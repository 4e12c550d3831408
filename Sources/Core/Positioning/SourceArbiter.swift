import LocationModel
import LocationSupport

/// Makes one stream out of several sources, which are ranked best first.
///
/// All are read at once, since a spare that had to be opened first could not take over in time.
package struct SourceArbiter {
    package enum Output {
        case fix(Fix)
        case heading(ReceiverHeading)
        case satellites([Satellite])
        /// The statuses, or the problem, may have changed.
        case changed
        /// For the log: another source has taken over, or one has a new problem.
        case switched(String)
        case problem(String)
    }

    /// Why a source's fixes are published or not.
    package enum Standing: String {
        case active = "is active"
        case idle = "is not needed"
        case unavailable = "is unavailable"
        case noFix = "has no fix"
        case poorFix = "only reckons, or has a poor fix"
        case waitingForBetter = "waits for a better source to start"
        case provingSteady = "has not yet kept its fix for long enough"
        case outranked = "comes later in the list"
        case lessAccurate = "has a less accurate fix"
        case estimated = "has only an estimate"
        case older = "has an older fix"
        case resting = "is left closed, since a provider is accurate enough"
    }

    /// Seconds for which a better source must hold its fix again before we go back to it.
    package static let steadyTime = 5.0
    /// Seconds after its start for which a source that has not failed keeps worse ones waiting.
    package static let headStart = 2.5
    /// Seconds after a heading for which those of worse sources are ignored.
    private static let headingTimeout = 2.5

    private var sources: [SourceState] = []
    private var active: Int?
    private var lastPublisher: Int?
    private var headingSource: (rank: Int, heard: Uptime)?
    package private(set) var isRunning = false

    package init() {}

    /// When to call `expire`.
    package var deadline: Uptime? {
        var earliest: Uptime?
        for rank in sources.indices {
            if let due = sources[rank].deadline, earliest.map({ due < $0 }) ?? true { earliest = due }
        }
        return earliest
    }

    /// The last fix of the source that is published.
    package var activeFix: Fix? { active.flatMap { sources[$0].latest } }

    package func statuses(at now: Uptime) -> [SourceStatus] {
        sources.indices.map { rank in
            var status = sources[rank].status
            status.active = rank == active ? true : nil
            let standing = standing(of: rank, now: now)
            if status.state == .tracking, rank != active, standing != .active { status.standing = standing.rawValue }
            return status
        }
    }

    /// Why no fix comes; nil while one does, and while it is too early to say.
    package var problem: String? {
        let problems = sources.compactMap(\.problem)
        return problems.count == sources.count && isRunning ? problems.joined(separator: ". ") : nil
    }

    package func standing(of rank: Int, now: Uptime) -> Standing {
        guard isRunning else { return .idle }
        guard let since = sources[rank].trackingSince else {
            return sources[rank].isUnavailable ? .unavailable : .noFix
        }
        guard let active else {
            return sources[..<rank].contains { isStarting($0, now: now) } ? .waitingForBetter : .active
        }
        let (grade, activeGrade) = (sources[rank].grade, sources[active].grade)
        guard grade == activeGrade else { return grade > activeGrade ? .active : .poorFix }
        guard rank < active else { return rank == active ? .active : .outranked }
        let steadySince = sources[rank].usable?.since ?? since
        return sources[rank].hasFailed && now - steadySince < Self.steadyTime ? .provingSteady : .active
    }

    /// A source that stays in the list keeps its fix and its standing.
    package mutating func configure(_ addresses: [SourceAddress], now: Uptime, to outputs: inout [Output]) {
        let (old, wasServed) = (sources, active != nil)
        func newRank(_ rank: Int?) -> Int? { rank.flatMap { addresses.firstIndex(of: old[$0].address) } }
        sources = addresses.map { address in old.first { $0.address == address } ?? SourceState(address) }
        (active, lastPublisher) = (newRank(active), newRank(lastPublisher))
        headingSource = headingSource.flatMap { source in newRank(source.rank).map { ($0, source.heard) } }
        if isRunning { for rank in sources.indices { sources[rank].start(now: now) } }
        if wasServed { keepOrReplaceActive(now: now, to: &outputs) }
        outputs.append(.changed)
    }

    package mutating func setRunning(_ shouldRun: Bool, now: Uptime, to outputs: inout [Output]) {
        guard shouldRun != isRunning else { return }
        (isRunning, active) = (shouldRun, nil)
        for rank in sources.indices { if shouldRun { sources[rank].start(now: now) } else { sources[rank].stop() } }
        outputs.append(.changed)
    }

    package mutating func receive(_ report: ReceiverReport, from rank: Int, now: Now, to outputs: inout [Output]) {
        switch report {
        case .fix(let location):
            let (wasTracking, before) = (sources[rank].latest != nil, active)
            let fix = sources[rank].makeFix(of: location, now: now)
            if rank == active || standing(of: rank, now: now.uptime) == .active {
                publish(fix, from: rank, now: now.uptime, to: &outputs)
            }
            if !wasTracking || active != before { outputs.append(.changed) }
        case .heading(let heading):
            // A compass may be on a source that never has a fix, so headings keep their own order of preference.
            if let (better, heard) = headingSource, better < rank, now.uptime - heard < Self.headingTimeout { return }
            headingSource = (rank, now.uptime)
            outputs.append(.heading(heading))
        case .satellites(let satellites):
            if rank == active ?? sources.firstIndex(where: \.link.isOpen) { outputs.append(.satellites(satellites)) }
        case .noFix(let time, let cause):
            if sources[rank].note(cause, time: time, now: now) { review(rank, now: now.uptime, to: &outputs) }
        case .dispute:
            sources[rank].noteDispute(now: now.uptime)
        case .stray(let cause):
            if sources[rank].note(cause, time: nil, now: now) { review(rank, now: now.uptime, to: &outputs) }
        }
    }

    package mutating func breakPath(of rank: Int) { sources[rank].breakPath() }

    /// This decides nothing, so call it before asking for `statuses`, whose counters move with no notice.
    package mutating func note(_ link: Link, of rank: Int) { sources[rank].link = link }

    package mutating func linkChanged(of rank: Int, now: Uptime, to outputs: inout [Output]) {
        sources[rank].linkChanged(now: now)
        review(rank, now: now, to: &outputs)
    }

    package mutating func expire(now: Uptime, to outputs: inout [Output]) {
        let overdue = sources.indices.filter { sources[$0].deadline.map { $0 <= now } ?? false }
        for rank in overdue { sources[rank].expire(now: now) }
        for rank in overdue { review(rank, now: now, to: &outputs) }
    }

    private func isStarting(_ source: SourceState, now: Uptime) -> Bool {
        !source.isUnavailable && !source.hasFailed && source.started.map { now - $0 < Self.headStart } ?? false
    }

    private mutating func review(_ rank: Int, now: Uptime, to outputs: inout [Output]) {
        if let problem = sources[rank].problem, problem != sources[rank].lastReportedProblem {
            sources[rank].lastReportedProblem = problem
            outputs.append(.problem(problem))
        }
        if rank == active { keepOrReplaceActive(now: now, to: &outputs) }
        outputs.append(.changed)
    }

    /// A successor's last fix goes out at once, so that nobody waits a period for its next.
    private mutating func keepOrReplaceActive(now: Uptime, to outputs: inout [Output]) {
        let before = active
        let best = max(sources.lazy.map(\.grade).max() ?? .poor, .poor)
        active = sources.indices.preferring(active) { sources[$0].grade == best }
        guard let active, active != before, let fix = sources[active].latest else { return }
        publish(fix, from: active, now: now, to: &outputs)
    }

    private mutating func publish(_ fix: Fix, from rank: Int, now: Uptime, to outputs: inout [Output]) {
        active = rank
        guard rank != lastPublisher else { return outputs.append(.fix(fix)) }
        lastPublisher = rank
        let reasons = (0..<rank).map { "; \(sources[$0].address.name) \(standing(of: $0, now: now).rawValue)" }
        outputs.append(.switched("positions come from \(sources[rank].address.name)" + reasons.joined()))
        outputs.append(.fix(fix.with(continuesPath: false)))
    }
}
