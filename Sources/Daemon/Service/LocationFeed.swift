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

    /// A request whose `maximumAge` is above this many seconds may get the place from before a restart.
    private static let agesOfThisRun = 10.0

    private let resolution: Resolution
    private let runtime: any Runtime
    private unowned let sources: SourceList
    private let lastPlace: LastPlaceKeeper
    private var subscriptions = Subscriptions<LocationFilter>(.location)
    /// The metres that the most demanding subscriber asks for: 0 for the best, and nil if none but passive ones listen.
    private var subscribedAccuracy: Double?
    private var requests = PendingRequests<Question>()
    private(set) var latest: Fix?
    private lazy var timer = Timer(on: runtime) { [unowned self] in
        answer(requests.expire(now: runtime.uptime, problem: problem))
    }
    private lazy var backlogEnd = Timer(on: runtime) { [unowned self] in offerLatest() }

    init(_ resolution: Resolution, sources: SourceList, lastPlace: LastPlaceKeeper, on runtime: any Runtime) {
        (self.resolution, self.sources, self.lastPlace, self.runtime) = (resolution, sources, lastPlace, runtime)
    }

    var isWanted: Bool { subscribedAccuracy != nil || requests.deadline != nil }
    var waitingSince: Uptime? { requests.waitingSince }

    /// In metres: 0 for the best, and infinite if nobody asks. An approximate location is no better for a better fix.
    var desiredAccuracy: Double {
        let asked = min(subscribedAccuracy ?? .infinity, requests.desiredAccuracy ?? .infinity)
        return resolution == .exact ? asked : max(asked, ApproximateSampler.cellSize)
    }

    func subscribe(_ session: Session, options: SubscriptionOptions) {
        let subscription = subscriptions.add(session, state: LocationFilter(options))
        noteSubscriptions()
        if let latest, subscription.state.passes(cached: latest) {
            session.send(.location(cached(latest)))
            session.onLocated?()
        }
        subscription.report(.locationUnknown, problem)
    }

    /// Returns the options that it had.
    @discardableResult
    func unsubscribe(_ session: Session) -> SubscriptionOptions? {
        guard let removed = subscriptions.remove(session) else { return nil }
        noteSubscriptions()
        return removed.options
    }

    /// Returns whether it has to wait.
    func ask(_ question: Question, desiredAccuracy: Double?, maximumAge: Double, timeout: Double) throws(LocationError)
        -> Bool
    {
        let found = try requests.add(
            question, user: question.session.principal.user,
            recent: recent(maximumAge: maximumAge) ?? fromLastRun(maximumAge: maximumAge),
            desiredAccuracy: desiredAccuracy, from: runtime.uptime, until: runtime.uptime + timeout)
        question.session.unanswered += 1
        answer(found.map { [(question, .success($0))] } ?? [])
        if let from = latest?.currentFrom, from > runtime.uptime { backlogEnd.deadline = from }
        return found == nil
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
                subscription.session.onLocated?()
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
        guard requests.deadline != nil, let latest, !latest.isHeldOver(at: runtime.uptime) else { return }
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

    private func fromLastRun(maximumAge: Double) -> Location? {
        guard maximumAge > Self.agesOfThisRun, let place = lastPlace.fromLastRun else { return nil }
        let shown = resolution == .exact ? place : ApproximateSampler.coarsened(place)
        return shown.age ?? 0 <= maximumAge ? shown : nil
    }

    private func noteSubscriptions() {
        subscribedAccuracy = subscriptions.all.lazy.map(\.state.options).filter { !$0.isPassive }
            .map { $0.desiredAccuracy ?? 0 }.min()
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
            if case .success = result { question.session.onLocated?() }
            question.session.unanswered -= 1
            question.session.reply(reply, to: question.address)
        }
    }
}

extension Reply {
    init(_ path: Geodesic) { self = .distance(metres: path.distance, bearing: path.bearing) }
}
