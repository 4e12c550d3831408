import LocationModel
import LocationSupport

/// One entry of the list of sources: whether it has a fix, and why not.
struct SourceState {
    /// Seconds after a start before having no fix is a problem. By then the driver has reported a silent receiver.
    private static let startTimeout = StreamHealth.silenceTimeout + 0.25
    /// The same after a fix is lost. Silence takes this much longer to be sure of, and is the better reason.
    private static let lossTimeout = 1.0
    /// A deadline that is met this many seconds late shows that the daemon was held up. The source then gets as long
    /// again, in which what it has sent meanwhile is read.
    private static let stallInSeconds = 0.5
    /// A dispute stands for this long, so that it lasts between the fixes of a slower receiver.
    private static let disputeInSeconds = 6.0

    let address: SourceAddress
    var link = Link()
    /// Nil while it is not running.
    private(set) var started: Uptime?
    /// The last fix, while the source is tracking.
    private(set) var latest: Fix?
    private(set) var trackingSince: Uptime?
    /// The time of the first usable fix of the present run of them, and when the run ends unless another comes.
    private(set) var usable: (since: Uptime, until: Uptime)?
    /// Whether it has lost its fix since its start, or has had only poor ones for a time.
    private(set) var hasFailed = false
    var lastReportedProblem: String?
    private let name: String
    private let isReplay: Bool
    private var cadence: FixCadence
    private var disputedUntil: Uptime?
    private var diagnosis = NoFixDiagnosis()
    private var isFixOverdue = false
    /// When the fix is lost or, without one, overdue.
    private var fixDeadline: Uptime?
    private var wasOpen = false
    /// Whether the daemon was held up, and the source has not caught up since.
    private var hasStalled = false

    init(_ address: SourceAddress) {
        self.address = address
        name = address.name
        isReplay = if case .replay = address.kind { true } else { false }
        cadence = FixCadence(isLive: !isReplay)
    }

    var isUnavailable: Bool { !link.isOpen && link.problem != nil }

    var grade: FixGrade { latest == nil ? .void : usable == nil ? .poor : .usable }

    /// When to call `expire`.
    var deadline: Uptime? {
        guard let fixDeadline else { return started == nil ? nil : diagnosis.expiry(patience: cadence.patience) }
        return min(fixDeadline, usable?.until ?? fixDeadline)
    }

    /// Why there is no fix; nil while there is one, and while it is too early to say.
    var problem: String? {
        guard started != nil, latest == nil else { return nil }
        if let problem = link.problem { return problem }
        guard isFixOverdue else { return nil }
        guard link.isOpen else { return "\(name) has not answered yet; check the address and the network" }
        guard link.counts?.sentences != 0 else { return nil }
        if case .replay(let path, _, _, _) = address.kind { return "\(path) has no fix at this point of the recording" }
        return "\(name) \(diagnosis.cause.explanation)"
    }

    var status: SourceStatus {
        guard started != nil else {
            var status = SourceStatus(source: name, state: link.problem == nil ? .idle : .unavailable)
            status.reason = link.problem
            return status
        }
        var status = SourceStatus(
            source: name, state: latest != nil ? .tracking : link.isOpen ? .searching : .unavailable)
        status.reason = problem ?? (status.state == .unavailable ? "connecting" : nil)
        status.device = link.device
        status.baud = link.baud
        status.correctionAge = link.correctionAge
        status.sentences = link.counts?.sentences
        status.corruptSentences = link.counts?.corruptSentences
        status.discardedBytes = link.counts?.discardedBytes
        return status
    }

    mutating func start(now: Uptime) {
        guard started == nil else { return }
        (started, hasFailed, hasStalled) = (now, false, false)
        awaitFirstFix(now: now)
    }

    mutating func stop() {
        breakPath()
        (started, latest, trackingSince, usable, fixDeadline) = (nil, nil, nil, nil, nil)
    }

    mutating func breakPath() { cadence.forgetLastFix() }

    mutating func makeFix(of reported: consuming Location, now: Now) -> Fix {
        var location = reported
        location.source = name
        location.timestamp = corrected(location.timestamp, now: now)
        let continuesPath = cadence.note(location.timestamp, at: now.uptime)
        noteLag(now: now.uptime)
        let lostAt = now.uptime + cadence.patience
        if FixGrade(location) == .usable {
            usable = (usable?.since ?? now.uptime, lostAt)
        } else if usable == nil {
            hasFailed = true
        }
        let fix = Fix(
            location: location, arrival: now.uptime, continuesPath: continuesPath, period: cadence.period,
            isLive: !isReplay,
            lag: isReplay || cadence.lag == 0 ? nil : Fix.Lag(seconds: cadence.lag, isCertain: hasStalled),
            isDisputed: disputedUntil.map { now.uptime < $0 } ?? false)
        if latest == nil { (trackingSince, lastReportedProblem) = (now.uptime, nil) }
        (latest, fixDeadline, diagnosis) = (fix, lostAt, NoFixDiagnosis())
        return fix
    }

    /// For an epoch without a fix, or with no `time`, a stray sentence. Returns whether `problem` may have changed.
    mutating func note(_ cause: NoFixCause, time: Timestamp?, now: Now) -> Bool {
        if let time {
            cadence.noteEpoch(corrected(time, now: now), at: now.uptime)
            noteLag(now: now.uptime)
        } else if cause != .frozen {
            cadence.noteStray(at: now.uptime)
        }
        let before = diagnosis.cause
        diagnosis.note(cause, at: now.uptime)
        return isFixOverdue && latest == nil && diagnosis.cause != before
    }

    mutating func noteDispute(now: Uptime) { disputedUntil = now + max(cadence.patience, Self.disputeInSeconds) }

    /// A link that closes takes the fix with it, and one that opens gets the time for a first fix.
    mutating func linkChanged(now: Uptime) {
        defer { wasOpen = link.isOpen }
        if !link.isOpen, latest != nil { noteNoFix(now: now) }
        if link.isOpen, !wasOpen, started != nil, latest == nil { awaitFirstFix(now: now) }
    }

    mutating func expire(now: Uptime) {
        guard let due = fixDeadline else {
            diagnosis = NoFixDiagnosis()
            return
        }
        if !hasStalled, isHeldUp(now: now) {
            hasStalled = true
            fixDeadline = max(due, now + Self.stallInSeconds)
            usable?.until = now + Self.stallInSeconds
        } else if due <= now {
            noteNoFix(now: now)
        } else {
            (usable, hasFailed) = (nil, true)
        }
    }

    private func corrected(_ time: Timestamp, now: Now) -> Timestamp {
        isReplay ? time : time.correctingWeekRollover(systemTime: now.wall)
    }

    private func isHeldUp(now: Uptime) -> Bool {
        latest != nil && fixDeadline.map { now - $0 > Self.stallInSeconds } ?? false
    }

    private mutating func noteLag(now: Uptime) { hasStalled = cadence.lag > 0 && (hasStalled || isHeldUp(now: now)) }

    private mutating func awaitFirstFix(now: Uptime) {
        (isFixOverdue, fixDeadline, diagnosis) = (false, now + Self.startTimeout, NoFixDiagnosis())
    }

    private mutating func noteNoFix(now: Uptime) {
        isFixOverdue = latest == nil
        fixDeadline = isFixOverdue ? nil : now + Self.lossTimeout
        hasFailed = hasFailed || latest != nil
        (latest, trackingSince, usable, hasStalled) = (nil, nil, nil, false)
    }
}
