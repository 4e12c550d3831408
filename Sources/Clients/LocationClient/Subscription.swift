import LocationModel

/// Keeps a plan in force across connections.
struct Subscription {
    private let endpoint: Endpoint
    private var plan: SubscriptionPlan
    private var connection: Connection?
    private var pause = Duration.zero
    /// The last `disconnected`, so that an outage is told once per cause.
    private var outage: Notice?

    /// The wait before connecting again, which doubles with each failure.
    private static let pauses: ClosedRange<Duration> = .milliseconds(50)...Duration.seconds(1)

    init(endpoint: Endpoint, plan: SubscriptionPlan) {
        self.endpoint = endpoint
        self.plan = plan
    }

    mutating func next() async throws -> Update<Message> {
        while true {
            do {
                if let update = try await step() { return update }
            } catch let refusal as Connection.TurnedAway {
                if refusal.error.code == .denied { throw refusal.error }
                if let notice = lose(to: refusal.error) { return .notice(notice) }
            } catch let error as ConnectionError where error.cause != .invalidPath && error.cause != .incompatible {
                if let notice = lose(to: error) { return .notice(notice) }
            }
        }
    }

    private mutating func step() async throws -> Update<Message>? {
        guard let connection else {
            try await Task.sleep(for: pause)
            let connection = try await endpoint.connect()
            for (id, request) in plan.requests.enumerated() { connection.send(try request.line(id: id)) }
            self.connection = connection
            return nil
        }
        let message = try await connection.receive()
        guard try plan.accepts(message) else {
            self.connection = nil
            return nil
        }
        guard message.isAnswer else {
            if let notice = Notice(message) { return .notice(notice) }
            return .value(message)
        }
        if let error = message.error { throw error }
        // Events may follow the first reply at once, and `connected` must come before them.
        guard message.id == 0 else { return nil }
        pause = .zero
        outage = nil
        var notice = Notice(connection: .connected, "connected to locationd at \(connection.path)")
        notice.place = plan.firstPlace
        return .notice(notice)
    }

    private mutating func lose(to error: any Error) -> Notice? {
        connection = nil
        pause = min(max(pause * 2, Self.pauses.lowerBound), Self.pauses.upperBound)
        let notice = Notice(disconnectedBy: error)
        defer { outage = notice }
        return notice == outage ? nil : notice
    }
}
