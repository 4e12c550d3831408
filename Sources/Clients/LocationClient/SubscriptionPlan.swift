import LocationModel
import LocationProtocol

/// What to ask of the daemon on each connection, kept up to date with what has been heard. It does no I/O.
struct SubscriptionPlan: Sendable {
    /// Nil stands for the usual topics, as far as they are permitted.
    private let topics: [Topic?]
    private let options: SubscriptionOptions
    private let temporaryRegions: [Region]
    /// The last sequence number heard, by topic: each topic catches up on its own.
    private var places: [Topic: Int64] = [:]
    /// The journal that each place is in, if the daemon has said.
    private var journals: [Topic: String] = [:]
    private var subscribed: Set<String> = []

    init(topics: [Topic?], options: SubscriptionOptions, temporaryRegions: [Region] = []) {
        self.topics = topics
        self.options = options
        self.temporaryRegions = temporaryRegions
        for topic in Topic.journaled { places[topic] = options.since }
    }

    /// Subscribing comes first, so that a region's first event is heard. A request's id is its index.
    var requests: [Request] {
        topics.map { topic in
            var options = options
            options.since = places[topic ?? .region]
            return .subscribe(topic, options)
        } + temporaryRegions.map(Request.addRegion)
    }

    /// Whether the message shows that a place was asked for in a journal that has been replaced, so that the daemon
    /// would leave out the start of the new one. The requests must then be made again.
    mutating func startsOver(after message: Message) -> Bool {
        guard message.type == "reply", let journal = message.journal, let newest = message.sequence else {
            return false
        }
        let stale = journals.filter { $0.value != journal }.keys
        // From a place past its end, the daemon gives the whole journal by itself.
        guard stale.contains(where: { places[$0].map { $0 > 0 && $0 <= newest } == true }) else { return false }
        for topic in stale { (places[topic], journals[topic]) = (0, journal) }
        return true
    }

    /// Throws if the message ends the last of the topics.
    mutating func note(_ message: Message) throws(LocationError) {
        switch message.type {
        case "reply":
            subscribed.formUnion(message.topics)
            guard let id = message.id, topics.indices.contains(id) else { return }
            let topic = topics[id] ?? .region
            guard let newest = message.sequence else { return }
            if Topic.journaled.contains(topic) { journals[topic] = message.journal }
            // A sequence number above the newest means that the journal was replaced, so the new one is read from 0.
            places[topic] = places[topic].map { $0 > newest ? 0 : $0 } ?? newest
        case "error":
            guard let error = message.error, error.code == .denied, let topic = message.topic else { return }
            subscribed.remove(topic)
            if subscribed.isEmpty { throw error }
        default:
            let topic = message.type == "monitoring" ? .region : Topic(rawValue: message.type)
            if let topic, let sequence = message.sequence { places[topic] = max(places[topic] ?? 0, sequence) }
        }
    }
}

extension Topic {
    /// Those that take `since`.
    package static let journaled: [Topic] = [.region, .significantChange, .visit]
}
