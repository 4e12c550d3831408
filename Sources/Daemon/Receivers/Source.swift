import EventLoop
import LocationModel
import LocationSupport
import Positioning

/// One entry of the priority list: a driver, and whether it has a fix.
final class Source: DriverOwner {
    let address: SourceAddress
    let context: any ReceiverContext
    var rank = 0
    private unowned let list: SourceList
    private lazy var driver = makeDriver(for: address, owner: self, on: list.context.loop)
    private lazy var loss = Timer(on: list.context.loop) { [unowned self] in loseFix() }
    private var cadence = FixCadence()
    private var isRunning = false
    private var isSettled = false
    private var logged: String?
    /// The last fix, while the source is tracking.
    private(set) var latest: Fix?

    init(_ address: SourceAddress, list: SourceList) {
        self.address = address
        self.list = list
        context = list.context
    }

    var link: Link { driver.link }

    /// Why there is no fix; nil while there is one, and while it is too early to say.
    var problem: String? {
        guard isRunning, latest == nil else { return nil }
        if let problem = link.problem { return problem }
        guard isSettled else { return nil }
        guard link.isOpen else { return "\(address.name) has not answered yet; check the address and the network" }
        guard link.counts?.sentences != 0 else { return nil }
        if case .replay(let path, _, _) = address.kind { return "\(path) has no fix at this point of the recording" }
        return
            "\(address.name) sends data but has no fix; give the antenna a clear view of the sky. A cold start can take minutes"
    }

    var status: SourceStatus {
        guard isRunning else {
            var status = SourceStatus(source: address.name, state: link.problem == nil ? .idle : .unavailable)
            status.reason = link.problem
            return status
        }
        let link = link
        var status = SourceStatus(
            source: address.name, state: latest != nil ? .tracking : link.isOpen ? .searching : .unavailable)
        status.reason = problem ?? (status.state == .unavailable ? "connecting" : nil)
        status.device = link.device
        status.baud = link.baud
        status.sentences = link.counts?.sentences
        status.corruptSentences = link.counts?.corruptSentences
        status.discardedBytes = link.counts?.discardedBytes
        return status
    }

    func start() {
        guard !isRunning else { return }
        (isRunning, isSettled) = (true, false)
        loss.start(after: StreamHealth.silenceTimeout + 0.25)
        driver.start()
    }

    func stop() {
        driver.stop()
        loss.cancel()
        cadence.forgetLastFix()
        (isRunning, latest) = (false, nil)
    }

    func deliver(_ report: ReceiverReport, now: Now) {
        guard case .fix(var location) = report else { return list.forward(report, from: self, now: now) }
        location.source = address.name
        if case .replay = address.kind {
        } else {
            location.timestamp = location.timestamp.correctingWeekRollover(systemTime: now.wall)
        }
        let isNew = latest == nil
        let continuesPath = cadence.note(location.timestamp, at: now.uptime)
        let fix = Fix(location: location, arrival: now.uptime, continuesPath: continuesPath, period: cadence.period)
        latest = fix
        loss.deadline = cadence.lostAt
        if isNew { logged = nil }
        list.offer(fix, from: self, isNew: isNew, now: now)
    }

    func breakPath() { cadence.forgetLastFix() }

    func linkChanged() {
        if !link.isOpen, latest != nil { return loseFix() }
        if let problem, problem != logged {
            logged = problem
            Log.warning(problem)
        }
        list.sourceChanged(self)
    }

    private func loseFix() {
        // Silence takes a moment longer to be sure of than the loss of a fix, and is the better reason.
        isSettled = latest == nil
        if latest.take() != nil { loss.start(after: 1) }
        linkChanged()
    }
}
