import LocationModel
import LocationProtocol

/// What to ask of the daemon on each connection, kept up to date with what has been heard. It does no I/O.
struct SubscriptionPlan: Sendable {
    /// Nil stands for the usual topics, as far as they are permitted.
    private let topics: [Topic?]
    private let options: SubscriptionOptions
    private let temporaryRegions: [Region]
    /// After the last event heard, by topic: each topic catches up on its own.
    private var places: [Topic: JournalPlace] = [:]
    private var subscribed: Set<String> = []

    /// `place` takes the place of `options.since`.
    init(
        topics: [Topic?], options: SubscriptionOptions, from place: JournalPlace? = nil, temporaryRegions: [Region] = []
    ) {
        self.topics = topics
        self.options = options
        self.temporaryRegions = temporaryRegions
        for topic in Topic.journaled { places[topic] = place ?? options.since.map { JournalPlace(sequence: $0) } }
    }

    /// Where the first topic stands.
    var firstPlace: JournalPlace? { topics.first.flatMap { places[$0 ?? .region] } }

    /// Subscribing comes first, so that a region's first event is heard. A request's id is its index.
    var requests: [Request] {
        topics.map { topic in
            var options = options
            options.since = places[topic ?? .region]?.sequence
            return .subscribe(topic, options)
        } + temporaryRegions.map(Request.addRegion)
    }

    /// False if the message shows that a place was asked for in a journal that has been replaced or restored. The
    /// requests must then be made again. Throws if it ends the last of the topics.
    mutating func accepts(_ message: Message) throws(LocationError) -> Bool {
        switch message.type {
        case "reply":
            subscribed.formUnion(message.topics)
            guard let id = message.id, topics.indices.contains(id), let end = message.journalEnd,
                case let topic = topics[id] ?? .region, Topic.journaled.contains(topic)
            else { return true }
            let asked = places[topic] ?? end
            let found = asked.located(before: end)
            places[topic] = found
            return found.sequence == asked.servedSequence(before: end)
        case "error":
            guard let error = message.error, error.code == .denied, let topic = message.topic else { return true }
            subscribed.remove(topic)
            if subscribed.isEmpty { throw error }
        default:
            let topic = message.type == "monitoring" ? .region : Topic(rawValue: message.type)
            if let topic, let sequence = message.sequence, sequence > places[topic]?.sequence ?? 0 {
                places[topic, default: JournalPlace(sequence: 0)].sequence = sequence
            }
        }
        return true
    }
}
