import FoundationEssentials
import Glibc
import LocationClient
import LocationProtocol
import LocationSupport

/// Listens to the daemon and runs the action.
struct Trigger {
    /// A crossing that has waited this long behind a slow command is no longer live.
    private static let longestWait = Duration.seconds(60)
    /// Events that may wait behind a slow command. The oldest are dropped first.
    private static let mostWaitingEvents = 10_000
    /// The wait before subscribing again after the daemon has denied access.
    private static let refusalRetryPause = Duration.seconds(1)
    /// The wait before trying again to reach a daemon that is not there yet.
    private static let connectRetryPause = Duration.milliseconds(250)

    let daemon: LocationManager
    let selection: Selection
    let action: Action
    private let readiness: Readiness

    init(daemon: LocationManager, selection: Selection, action: Action, isNamed: Bool) {
        (self.daemon, self.selection, self.action) = (daemon, selection, action)
        let live: [Readiness.Listener] = selection.topics.isEmpty ? [] : [.live]
        readiness = Readiness(of: [.connection] + (isNamed ? selection.topics.map { .journal($0) } : live))
    }

    /// Acts only on what happens while it is connected.
    func runLive() async throws {
        let (queue, feed) = AsyncThrowingStream.makeStream(
            of: (Occurrence, ContinuousClock.Instant).self, bufferingPolicy: .bufferingNewest(Self.mostWaitingEvents))
        let listener = Task {
            var repeats = Repeats()
            do {
                try await listenLive(to: selection.topics) { update in
                    if update.notice?.kind == .connected { await noteConnected(.live) }
                    guard let event = try update.value.map({ try Occurrence(line: $0.line) }) else { return }
                    if selection.matches(event), event.initial != true, !repeats.isRepeat(event) {
                        feed.yield((event, .now))
                    }
                }
            } catch {
                feed.finish(throwing: error)
            }
        }
        defer { listener.cancel() }
        for try await (event, arrival) in queue {
            guard .now - arrival < Self.longestWait else {
                Output.warn(
                    "an event waited too long for the command before it, and was dropped; --name keeps every event")
                continue
            }
            try await action.run(for: event, retries: false)
        }
    }

    /// Acts on every event after the bookmark, at least once. The daemon's journal is the queue.
    func runJournal(from bookmark: Bookmark) async throws {
        let gate = SequenceGate(topics: selection.topics.count)
        try await withThrowingTaskGroup(of: Void.self) { group in
            for topic in selection.topics {
                group.addTask {
                    while !Task.isCancelled {
                        do { try await follow(topic, from: bookmark, through: gate) } catch let error as LocationError
                            where error.code == .denied
                        {
                            guard await shouldRetryAfterRefusal() else { throw error }
                            try await Task.sleep(for: Self.refusalRetryPause)
                        }
                    }
                }
            }
            try await group.next()
            group.cancelAll()
        }
    }

    /// Reports on the connection and, outside any queue, acts on blindness.
    func watchConnection(retries: Bool) async throws {
        var alarms = BlindnessAlarms(action: action, retries: retries)
        var isLost = false
        func sound(_ line: [UInt8]) throws {
            guard selection.wantsBlindness else { return }
            alarms.sound(for: try Occurrence(line: line))
        }
        var repeats = Repeats()
        try await listenLive(to: selection.wantsBlindness ? [.region] : [.status]) { update in
            guard let notice = update.notice else { return }
            switch notice.kind {
            case .connected:
                if isLost {
                    Output.warn(notice.message)
                    // If the daemon is still blind, its next messages say so and start the alarms again.
                    alarms.endAll()
                }
                isLost = false
                await noteConnected(.connection)
            case .disconnected where !isLost:
                isLost = true
                Output.warn(notice.message)
                try sound(Self.blindness(because: "the daemon is lost: \(notice.message)"))
            case .blind where try !repeats.isRepeat(Occurrence(line: notice.line)):
                try sound(notice.line)
            case .degraded where selection.includes(region: notice.identifier):
                if try !repeats.isRepeat(Occurrence(line: notice.line)) { try sound(notice.line) }
            case .resumed, .restored:
                alarms.end(region: notice.identifier)
            default:
                break
            }
        }
    }

    /// Retries if the daemon is away or switched off, or if access has been granted meanwhile. A trigger on blindness
    /// also retries while it is shut out, which it must report. Precise when-in-use access never has a journal.
    private func shouldRetryAfterRefusal() async -> Bool {
        guard let status = try? await daemon.status(), status.locationServicesEnabled else { return true }
        let isPrecise = status.approximate != true
        if status.authorization == .authorizedWhenInUse, isPrecise { return false }
        return selection.wantsBlindness || (status.authorization == .authorizedAlways && isPrecise)
    }

    /// Starts a new subscription after each outage, since the old one would deliver the events that were missed.
    private func listenLive(to topics: [Topic], handle: (Update<Message>) async throws -> Void) async throws {
        var hasListened = false
        while true {
            try Task.checkCancellation()
            var isConnected = false
            do {
                for try await update in daemon.messages(topics, options: SubscriptionOptions()) {
                    try await handle(update)
                    if update.notice?.kind == .connected { (isConnected, hasListened) = (true, true) }
                    if isConnected, update.notice?.kind == .disconnected { break }
                }
            } catch let error as LocationError where error.code == .denied && (hasListened || selection.wantsBlindness)
            {
                // A refusal is reported as a lost connection, so that a trigger on blindness fires.
                try await handle(.notice(Notice(disconnectedBy: error)))
                try await Task.sleep(for: Self.refusalRetryPause)
            }
        }
    }

    private func follow(_ topic: Topic, from bookmark: Bookmark, through gate: SequenceGate) async throws {
        if await bookmark.place(in: topic) == nil {
            await bookmark.move(to: try await newestSequence(topic), in: topic)
        }
        var options = SubscriptionOptions()
        options.since = await bookmark.place(in: topic)
        var repeats = Repeats()
        for try await update in daemon.messages([topic], options: options) {
            if update.notice?.kind == .connected { await noteConnected(.journal(topic)) }
            if let notice = update.notice, notice.kind == .skipped || notice.kind == .failure {
                Output.warn(notice.message)
            }
            guard let event = try update.value.map({ try Occurrence(line: $0.line) }), selection.matches(event) else {
                continue
            }
            await gate.enter(with: event.sequence ?? .max)
            do {
                if !repeats.isRepeat(event) { try await action.run(for: event, retries: true) }
            } catch {
                await gate.leave()
                throw error
            }
            if let sequence = event.sequence { await bookmark.move(to: sequence, in: topic) }
            await gate.leave()
        }
    }

    /// A new name starts with the next event, however long the daemon takes to appear.
    private func newestSequence(_ topic: Topic) async throws -> Int64 {
        struct Reply: Decodable { let sequence: Int64? }
        var options = SubscriptionOptions()
        while true {
            do {
                let reply: Reply = try await daemon.send(.subscribe(topic, options)).decode()
                if let sequence = reply.sequence { return sequence }
                // This user may not read the journal. Asking with `since` makes the daemon refuse, and say what to do.
                options.since = 0
            } catch is ConnectionError {
                try await Task.sleep(for: Self.connectRetryPause)
            }
        }
    }

    /// The warning waits for every subscription, so that it also shows that no event will be missed.
    private func noteConnected(_ listener: Readiness.Listener) async {
        if await readiness.completes(with: listener) { await warnOfUnknownRegions() }
    }

    private func warnOfUnknownRegions() async {
        let user = userName(geteuid())
        for region in selection.regions {
            do { _ = try await daemon.regionState(region) } catch {
                guard (error as? LocationError)?.code == .notFound else { continue }
                Output.warn(
                    "the user \(user) has no region \(region.quoted); each user has their own, so add it as \(user). Waiting all the same"
                )
            }
        }
    }

    private static func blindness(because reason: String) -> [UInt8] {
        JSONWriter.line { json in
            json.member("type", "monitoring")
            json.member("event", "blind")
            json.member("reason", reason)
            json.member("timestamp", Timestamp(milliseconds: 0) + Date().timeIntervalSince1970)
        }.dropLast()
    }
}
