import LocationProtocol

/// Notices when all of a trigger's subscriptions stand, at first and after each outage.
actor Readiness {
    enum Listener: Hashable {
        case connection, live
        case journal(Topic)
    }

    private let all: Set<Listener>
    private var connected: Set<Listener> = []

    init(of listeners: [Listener]) { all = Set(listeners) }

    /// Whether this one was the last to connect.
    func completes(with listener: Listener) -> Bool {
        connected.insert(listener)
        guard connected == all else { return false }
        connected = []
        return true
    }
}
