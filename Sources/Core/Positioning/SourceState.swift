import LocationModel
import LocationSupport

/// One entry of the list of sources: whether it has a fix, and why not.
struct SourceState {
    /// Seconds after a start before having no fix is a problem. By then the driver has reported a silent receiver.
    private static let startTimeout = StreamHealth.silenceTimeout + 0.25
    /// The same after a fix is lost. Silence takes this much longer to be sure of, and is the better reason.
    private static let lossTimeout = 1.0

    let address: SourceAddress
    var link = Link()
    /// Nil while it is not running.
    private(set) var started: Uptime?
    /// The last fix, while the source is tracking.
    private(set) var latest: Fix?
    private(set) var trackingSince: Uptime?
    private(set) var hasLostFix = false
    /// When to call `noteNoFix`.
    private(set) var deadline: Uptime?
    var lastReportedProblem: String?
    private let name: String
    private let isReplay: Bool
    private var cadence = FixCadence()
    private var isFixOverdue = false

    init(_ address: SourceAddress) {
        self.address = address
        name = address.name
        isReplay = if case .replay = address.kind { true } else { false }
    }

    var isUnavailable: Bool { !link.isOpen && link.problem != nil }

    /// Why there is no fix; nil while there is one, and while it is too early to say.
    var problem: String? {
        guard started != nil, latest == nil else { return nil }
        if let problem = link.problem { return problem }
        guard isFixOverdue else { return nil }
        guard link.isOpen else { return "\(name) has not answered yet; check the address and the network" }
        guard link.counts?.sentences != 0 else { return nil }
        if case .replay(let path, _, _) = address.kind { return "\(path) has no fix at this point of the recording" }
        return
            "\(name) sends data but has no fix; give the antenna a clear view of the sky. A cold start can take minutes"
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
        status.sentences = link.counts?.sentences
        status.corruptSentences = link.counts?.corruptSentences
        status.discardedBytes = link.counts?.discardedBytes
        return status
    }

    mutating func start(now: Uptime) {
        guard started == nil else { return }
        (started, isFixOverdue, hasLostFix, deadline) = (now, false, false, now + Self.startTimeout)
    }

    mutating func stop() {
        breakPath()
        (started, latest, trackingSince, deadline) = (nil, nil, nil, nil)
    }

    mutating func breakPath() { cadence.forgetLastFix() }

    mutating func makeFix(of reported: consuming Location, now: Now) -> Fix {
        var location = reported
        location.source = name
        if !isReplay { location.timestamp = location.timestamp.correctingWeekRollover(systemTime: now.wall) }
        let continuesPath = cadence.note(location.timestamp, at: now.uptime)
        let fix = Fix(
            location: location, arrival: now.uptime, continuesPath: continuesPath, period: cadence.period,
            isLive: !isReplay)
        if latest == nil { (trackingSince, lastReportedProblem) = (now.uptime, nil) }
        (latest, deadline) = (fix, cadence.lostAt)
        return fix
    }

    mutating func noteNoFix(now: Uptime) {
        isFixOverdue = latest == nil
        deadline = isFixOverdue ? nil : now + Self.lossTimeout
        hasLostFix = hasLostFix || latest != nil
        (latest, trackingSince) = (nil, nil)
    }
}
