import Delivery
import Geodesy
import LocationModel
import LocationProtocol
import LocationSupport
import Positioning
import Scheduling

/// One stream of fixes, with its subscribers and waiting requests. The exact and the approximate one share nothing.
final class LocationFeed {
    enum Resolution { case exact, approximate }

    /// A `getLocation`, or a `distance` from here to `destination`.
    struct Question {
        let session: Session
        let address: ReplyAddress
        var destination: Coordinate?
    }

    private let resolution: Resolution
    private let runtime: any Runtime
    private unowned let sources: SourceList
    private var subscriptions = Subscriptions<LocationFilter>(.location)
    private var requests = PendingRequests<Question>()
    private(set) var latest: Fix?
    private lazy var timer = Timer(on: runtime) { [unowned self] in
        answer(requests.expire(now: runtime.uptime, problem: problem))
    }
    private lazy var backlogEnd = Timer(on: runtime) { [unowned self] in offerLatest() }

    init(_ resolution: Resolution, sources: SourceList, on runtime: any Runtime) {
        (self.resolution, self.sources, self.runtime) = (resolution, sources, runtime)
    }

    var isWanted: Bool { !subscriptions.isEmpty || requests.deadline != nil }

    func subscribe(_ session: Session, options: SubscriptionOptions) {
        let subscription = subscriptions.add(session, state: LocationFilter(options))
        if let latest, subscription.state.passes(cached: latest) { session.send(.location(cached(latest))) }
        subscription.report(.locationUnknown, problem)
    }

    /// Returns the options that it had.
    @discardableResult
    func unsubscribe(_ session: Session) -> SubscriptionOptions? { subscriptions.remove(session)?.options }

    func ask(_ question: Question, desiredAccuracy: Double?, maximumAge: Double, timeout: Double) throws(LocationError)
    {
        let found = try requests.add(
            question, user: question.session.principal.user, recent: recent(maximumAge: maximumAge),
            desiredAccuracy: desiredAccuracy, until: runtime.uptime + timeout)
        question.session.unanswered += 1
        answer(found.map { [(question, .success($0))] } ?? [])
        if let from = latest?.currentFrom, from > runtime.uptime { backlogEnd.deadline = from }
    }

    func cancelRequests(of session: Session, with error: @autoclosure () -> LocationError) {
        if session.unanswered > 0 { answer(requests.cancel(with: error()) { $0.session === session }) }
    }

    func publish(_ fix: Fix) {
        latest = fix
        var shared: SharedEvent?
        for subscription in subscriptions.all {
            subscription.lastReportedProblem = nil
            switch subscription.state.judge(fix) {
            case .pass:
                let event = shared ?? SharedEvent(.location(fix.location))
                shared = event
                subscription.session.send(event)
            case .becameInaccurate:
                let error = LocationError.inaccurate(
                    fix.location, desired: subscription.state.options.desiredAccuracy ?? 0)
                subscription.session.send(.error(LocationError(error.code, error.message), topic: .location))
            case .withhold:
                break
            }
        }
        offerLatest()
    }

    func forgetLastFix() { latest = nil }

    func reportProblem() {
        guard !subscriptions.isEmpty, let problem else { return }
        for subscription in subscriptions.all { subscription.report(.locationUnknown, problem) }
    }

    /// A fix of a backlog answers no request. One that only may be of a backlog waits for whether another follows.
    private func offerLatest() {
        guard requests.deadline != nil, let latest else { return }
        let from = latest.currentFrom
        if let from, latest.lag == nil || from <= runtime.uptime {
            backlogEnd.cancel()
            answer(requests.offer(latest.location))
        } else {
            backlogEnd.deadline = from
        }
    }

    /// Why no fix comes. The approximate stream must not tell when fixes come and go.
    private var problem: String? {
        guard resolution == .approximate else { return sources.problem }
        guard sources.problem != nil, recent(maximumAge: 0) == nil else { return nil }
        return "there has been no fix in this quarter of an hour"
    }

    /// This quarter's approximate sample is the newest that there can be, whatever age a request asks for.
    private func recent(maximumAge: Double) -> Location? {
        let oldest = max(maximumAge, resolution == .approximate ? ApproximateSampler.period : 0)
        return latest.flatMap { $0.age(at: runtime.uptime) <= oldest ? cached($0) : nil }
    }

    private func cached(_ fix: Fix) -> Location {
        var location = fix.location
        (location.cached, location.age) = (true, fix.age(at: runtime.uptime))
        return location
    }

    private func answer(_ answers: [PendingRequests<Question>.Answer]) {
        timer.follow(requests.deadline)
        for (question, result) in answers {
            let reply: Reply =
                switch (result, question.destination) {
                case (.failure(let error), _): .error(error)
                case (.success(let here), nil): .location(here)
                case (.success(let here), let destination?): Reply(Geodesic(from: here.coordinate, to: destination))
                }
            question.session.unanswered -= 1
            question.session.reply(reply, to: question.address)
        }
    }
}

extension Reply {
    init(_ path: Geodesic) { self = .distance(metres: path.distance, bearing: path.bearing) }
}
