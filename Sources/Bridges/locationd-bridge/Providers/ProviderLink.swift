import Bridging
import EventLoop
import LocationModel
import LocationProtocol
import LocationSupport
import Positioning
import Surroundings

/// A bridge's connection as the provider of one source. It also hears the daemon's fixes, and asks for none.
final class ProviderLink {
    enum Event {
        /// The daemon has answered `provide`, has told its demand, or has changed to or from another source.
        case changed
        /// A good fix to learn by.
        case reference
    }

    private(set) var demand = ProviderDemand(wanted: false)
    /// Whether the daemon has said yes or no to this bridge.
    private(set) var isSettled = false
    private(set) var reference: ReferenceFix
    /// Whether another source is in use.
    private(set) var isOutdone = false

    private let name: String
    private let source: String
    private let handler: (Event) -> Void
    private let condition: Condition
    private var link: DaemonLink?
    private var isProviding = false
    private var activeAccuracy = Double.infinity
    private var isAsking = false
    private var lastProblem: String?
    private var completions: [() -> Void] = []

    init(_ name: String, sockets: [String], takesReplays: Bool, on loop: EventLoop, handler: @escaping (Event) -> Void)
    {
        (self.name, source, self.handler) = (name, SourceAddress.name(ofProvider: name), handler)
        reference = ReferenceFix(takesReplays: takesReplays)
        condition = Condition(recovery: "feeding \(source)")
        link = DaemonLink(sockets, on: loop) { [unowned self] in handle($0) }
        link?.isWanted = true
    }

    var daemonSocket: String { link?.path ?? SocketPath.system }

    /// Whether the daemon would take a report.
    private var isHeard: Bool { isProviding && link?.status?.locationServicesEnabled == true }

    /// Whether another source gives every client what it asks for.
    var isSuperfluous: Bool {
        isOutdone && activeAccuracy <= demand.desiredAccuracy ?? 0
    }

    /// A server learns where we are, so it is not asked while another source will do.
    var mayAskServer: Bool {
        isHeard && !isSuperfluous && !(isOutdone && activeAccuracy <= FixGrade.worstUsableAccuracyInMeters)
    }

    /// `completion` is called once the daemon has it, or cannot get it.
    func report(_ location: Location, validFor: Double, then completion: @escaping () -> Void = {}) {
        lastProblem = nil
        send(.reportLocation(ProvidedLocation(location, validFor: validFor)), then: completion)
    }

    func report(problem: String) {
        guard problem != lastProblem, isProviding else { return }
        lastProblem = problem
        send(.reportProblem(reason: String(decoding: problem.utf8.prefix(1000), as: UTF8.self))) {}
    }

    private func send(_ request: Request, then completion: @escaping () -> Void) {
        guard isHeard else { return completion() }
        completions.append(completion)
        link?.ask(request) { [unowned self] answer in
            if case .failure(let error) = answer { condition.note(error.message) } else { condition.note(nil) }
            completions.removeFirst()()
        }
    }

    private func handle(_ event: DaemonLink.Event) {
        switch event {
        case .ready(let status):
            reset()
            if status.allowsDetails { link?.subscribe(.location) { $0.isPassive = true } }
            provide()
            note(status)
        case .lost:
            reset()
            handler(.changed)
        case .message(.status(let status)):
            // Once the source is listed and free. Taking it from another bridge would begin a fight.
            if !isProviding, status.sources?.first(where: { $0.source == source })?.state == .unavailable { provide() }
            note(status)
        case .message(.demand(let new)):
            (demand, isProviding, isSettled, lastProblem) = (new, new.ended == nil, true, nil)
            condition.note(new.ended)
            handler(.changed)
        case .message(.location(let fix)):
            activeAccuracy = fix.assumedAccuracy
            reference.note(fix, now: .now)
            if reference.place(at: .now) != nil { handler(.reference) }
        case .message:
            break
        }
    }

    private func provide() {
        guard !isAsking else { return }
        isAsking = true
        link?.ask(.provide(name: name)) { [unowned self] answer in
            isAsking = false
            guard case .failure(let error) = answer else { return }
            condition.note(error.message)
            isSettled = true
            handler(.changed)
        }
    }

    private func note(_ status: Status) {
        let active = status.sources?.first { $0.active == true }?.source
        if active == nil { reference.forget() }
        activeAccuracy = status.horizontalAccuracy ?? activeAccuracy
        reference.isFixedPlaceTrue =
            status.sources?.count { !$0.source.hasPrefix(SourceAddress.providerPrefix) } == 1
        let wasOutdone = isOutdone
        isOutdone = active != nil && active != source
        if isOutdone != wasOutdone { handler(.changed) }
    }

    private func reset() {
        (demand, isProviding, isAsking, isSettled, isOutdone) = (
            ProviderDemand(wanted: false), false, false, false, false
        )
        reference.forget()
        while !completions.isEmpty { completions.removeFirst()() }
    }
}
