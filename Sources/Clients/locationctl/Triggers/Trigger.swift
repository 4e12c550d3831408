import Glibc
import LocationClient
import LocationProtocol
import LocationSupport

/// Listens to the daemon and runs the action.
struct Trigger {
    /// A crossing that has waited this long is no longer live.
    private static let longestWait = Duration.seconds(60)
    /// Events that may wait behind a slow command. The oldest are dropped first.
    private static let mostWaitingEvents = 10_000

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
                try await daemon.listenLive(to: selection.topics, outlastsRefusal: selection.wantsBlindness) { update in
                    if update.notice?.kind == .connected { await noteConnected(.live) }
                    guard let message = update.value else { return }
                    let event = try Occurrence(line: message.line)
                    if selection.matches(event), event.initial != true, !repeats.isRepeat(event) {
                        feed.yield((event, message.earliestArrival))
                    }
                }
            } catch {
                feed.finish(throwing: error)
            }
        }
        defer { listener.cancel() }
        for try await (event, arrival) in queue {
            // An alarm stands until somebody has heard it, so it is never too late.
            guard .now - arrival < Self.longestWait || event.type == Topic.alarm.rawValue else {
                Output.warn(
                    "an event waited too long, behind a command or while this program was stopped, and was dropped; "
                        + "--name keeps every event")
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
                            try await Task.sleep(for: refusalRetryPause)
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
        var commands = BlindnessCommands(action: action, retries: retries)
        var (isLost, repeats) = (false, Repeats())
        func begin(_ event: Occurrence) {
            if selection.wantsBlindness { commands.begin(with: event) } else { commands.end(region: event.identifier) }
        }
        func resume(_ event: Occurrence) {
            if selection.wantsResumption {
                commands.resume(with: event)
            } else {
                commands.end(region: event.identifier)
            }
        }
        let topic: Topic = selection.wantsBlindness || selection.wantsResumption ? .region : .status
        try await daemon.listenLive(to: [topic], outlastsRefusal: selection.wantsBlindness) { update in
            guard let notice = update.notice else { return }
            switch notice.kind {
            case .connected:
                if isLost {
                    Output.warn(notice.message)
                    // If the daemon is still blind, its next messages say so and start the commands again.
                    commands.endAll()
                    resume(try Occurrence(type: "monitoring", event: "resumed", reason: "the daemon is back"))
                }
                isLost = false
                await noteConnected(.connection)
            case .disconnected where !isLost:
                isLost = true
                Output.warn(notice.message)
                begin(
                    try Occurrence(type: "monitoring", event: "blind", reason: "the daemon is lost: \(notice.message)"))
            case .blind, .degraded, .resumed, .restored:
                let event = try Occurrence(line: notice.line)
                guard event.identifier.map(selection.includes) ?? true, !repeats.isRepeat(event) else { return }
                if [.blind, .degraded].contains(notice.kind) { begin(event) } else { resume(event) }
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

    private func follow(_ topic: Topic, from bookmark: Bookmark, through gate: SequenceGate) async throws {
        if await bookmark.place(in: topic) == nil {
            await bookmark.move(to: try await journalEnd(topic), in: topic)
        }
        let start = await bookmark.place(in: topic)
        var repeats = Repeats()
        for try await update in daemon.messages([topic], options: SubscriptionOptions(), from: start) {
            if let place = update.notice?.place { await note(place, of: topic, in: bookmark) }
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
            if let sequence = event.sequence { await bookmark.advance(to: sequence, in: topic) }
            await gate.leave()
        }
    }

    private func note(_ place: JournalPlace, of topic: Topic, in bookmark: Bookmark) async {
        if let old = await bookmark.place(in: topic), place.sequence < old.sequence {
            Output.warn("the daemon's database is new or restored; going on after its event \(place.sequence)")
        }
        await bookmark.move(to: place, in: topic)
    }

    /// A new name starts with the next event, however long the daemon takes to appear.
    private func journalEnd(_ topic: Topic) async throws -> JournalPlace {
        var options = SubscriptionOptions()
        while true {
            do {
                if let end = try await daemon.send(.subscribe(topic, options)).journalEnd { return end }
                // This user may not read the journal. Asking with `since` makes the daemon refuse, and say what to do.
                options.since = 0
            } catch is ConnectionError {
                try await Task.sleep(for: LocationManager.connectRetryPause)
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
}
