import LocationModel
import LocationProtocol

extension LocationManager {
    /// The wait before trying again to reach a daemon that is not there yet.
    package static let connectRetryPause = Duration.milliseconds(250)

    /// Gives the stored events of several topics in one order, which subscribing to each does not. Returns where to go
    /// on. With `waits`, it outlasts a daemon that cannot be reached.
    package func readJournal(_ topics: [Topic], since: Int64, waits: Bool, each: (Update<Message>) throws -> Void)
        async throws -> JournalPlace
    {
        var (place, hasBegun) = (JournalPlace(sequence: since), false)
        var gaps: Set<[UInt8]> = []
        while true {
            do {
                let isAtEnd = try await readStretch(of: topics, from: &place) { update in
                    // Each stretch that starts before a topic's oldest event is told of that.
                    if let notice = update.notice, notice.kind == .skipped, !gaps.insert(notice.line).inserted {
                        return
                    }
                    try each(update)
                }
                if isAtEnd { return place }
                hasBegun = true
            } catch let error as ConnectionError
                where (waits || hasBegun) && error.cause != .invalidPath && error.cause != .incompatible
            {
                try await Task.sleep(for: Self.connectRetryPause)
            }
        }
    }

    /// The lines of the newest stored events of several topics, oldest first.
    package func lastEvents(_ count: Int, of topics: [Topic]) async throws -> [[UInt8]] {
        // Other users and topics share the counter, so it may take a longer reach to find enough.
        let reachGrowth: Int64 = 8
        guard let topic = topics.first, let end = try await page(of: topic, since: nil).reply.journalEnd else {
            return []
        }
        var reach = Int64(count)
        while true {
            var events: [[UInt8]] = []
            _ = try await readJournal(topics, since: max(0, end.sequence - reach), waits: false) { update in
                switch update {
                case .value(let message): if message.sequence != nil { events.append(message.line) }
                case .notice(let notice): if notice.sequence != nil { events.append(notice.line) }
                }
            }
            if events.count >= count || reach >= end.sequence { return events.suffix(count) }
            reach *= reachGrowth
        }
    }

    /// Reads a page of each topic, and gives what they have up to where the first of them ends.
    private func readStretch(of topics: [Topic], from place: inout JournalPlace, each: (Update<Message>) throws -> Void)
        async throws -> Bool
    {
        var (messages, end) = ([Message](), JournalPlace?.none)
        var through = Int64.max
        for topic in topics {
            let (reply, page) = try await page(of: topic, since: place.sequence)
            end = end ?? reply.journalEnd
            messages += page
            through = min(through, page.compactMap(\.sequence).last ?? .max)
        }
        guard let end else { return true }
        let start = place.located(before: end)
        guard start.sequence == place.servedSequence(before: end) else {
            place = start
            return false
        }
        through = min(through, end.sequence)
        let due = messages.filter { $0.sequence.map { $0 <= through } ?? ($0.type == "skipped") }
        for message in due.sorted(by: { $0.sequence ?? 0 < $1.sequence ?? 0 }) {
            try each(Notice(message).map(Update.notice) ?? .value(message))
        }
        place = JournalPlace(sequence: through, journal: end.journal, runs: start.runs)
        return through == end.sequence && due.isEmpty
    }

    /// The daemon sends the first page of the past before it takes the next request.
    private func page(of topic: Topic, since: Int64?) async throws -> (reply: Message, page: [Message]) {
        var options = SubscriptionOptions()
        options.since = since
        return try await withConnection(to: endpoint) { connection in
            connection.send(try Request.subscribe(topic, options).line(id: 0) + Request.unsubscribe(topic).line(id: 1))
            let reply = try await connection.receive()
            if let error = reply.error { throw error }
            var page: [Message] = []
            while case let message = try await connection.receive(), !message.isAnswer { page.append(message) }
            return (reply, page)
        }
    }
}
