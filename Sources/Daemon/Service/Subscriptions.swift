import LocationModel
import LocationProtocol

/// One session's subscription to one topic.
final class Subscription<State> {
    let session: Session
    let topic: Topic
    var state: State
    /// The last reason given for hearing nothing.
    var lastReportedProblem: String?

    init(_ session: Session, topic: Topic, state: State) {
        self.session = session
        self.topic = topic
        self.state = state
    }

    /// Says why nothing comes, once for each change of cause.
    func report(_ code: LocationError.Code, _ problem: String?) {
        guard let problem, problem != lastReportedProblem else { return }
        lastReportedProblem = problem
        session.send(.error(LocationError(code, problem), topic: topic))
    }
}

/// The subscriptions to one topic, oldest first.
struct Subscriptions<State> {
    let topic: Topic
    private(set) var all: [Subscription<State>] = []

    init(_ topic: Topic) { self.topic = topic }

    var isEmpty: Bool { all.isEmpty }

    /// Replaces any that the session had.
    @discardableResult
    mutating func add(_ session: Session, state: State) -> Subscription<State> {
        remove(session)
        let subscription = Subscription(session, topic: topic, state: state)
        all.append(subscription)
        session.topics.insert(topic)
        return subscription
    }

    @discardableResult
    mutating func remove(_ session: Session) -> State? {
        guard session.topics.contains(topic), let index = all.firstIndex(where: { $0.session === session }) else {
            return nil
        }
        session.topics.remove(topic)
        return all.remove(at: index).state
    }

    subscript(session: Session) -> Subscription<State>? {
        session.topics.contains(topic) ? all.first { $0.session === session } : nil
    }
}
