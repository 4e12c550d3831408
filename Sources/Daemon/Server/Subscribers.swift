import LocationModel
import LocationProtocol

/// One connection's subscription to one topic.
final class Subscription<State> {
    let connection: Connection
    let topic: Topic
    var state: State
    /// The last reason given for hearing nothing.
    var complaint: String?

    init(_ connection: Connection, topic: Topic, state: State) {
        self.connection = connection
        self.topic = topic
        self.state = state
    }

    /// Says why nothing comes, once for each change of cause.
    func complain(_ code: LocationError.Code, _ message: String?) {
        guard let message, message != complaint else { return }
        complaint = message
        connection.send(Events.error(LocationError(code, message), topic: topic), as: .event)
    }
}

/// The subscriptions to one topic, oldest first.
struct Subscribers<State> {
    let topic: Topic
    private(set) var all: [Subscription<State>] = []

    init(_ topic: Topic) { self.topic = topic }

    var isEmpty: Bool { all.isEmpty }

    /// Replaces any that the connection had.
    @discardableResult
    mutating func add(_ connection: Connection, state: State) -> Subscription<State> {
        remove(connection)
        let subscription = Subscription(connection, topic: topic, state: state)
        all.append(subscription)
        connection.topics.insert(topic)
        return subscription
    }

    mutating func remove(_ connection: Connection) {
        if connection.topics.remove(topic) != nil { all.removeAll { $0.connection === connection } }
    }

    subscript(connection: Connection) -> Subscription<State>? { all.first { $0.connection === connection } }
}
