import AlarmSound
import LocationClient
import LocationProtocol
import LocationSupport

/// Makes a noise for as long as an alarm stands raised, or the daemon is lost.
actor Sounder {
    enum Noise: Sendable {
        case tone(Speaker)
        case command(UserProgram)
    }

    /// A daemon that restarts is back sooner than this.
    private static let lossDelay = Duration.seconds(3)
    /// So many losses in this time are a daemon that keeps crashing. It counts as lost until it has stayed for a while.
    private static let crashLoop = (losses: 3, within: Duration.seconds(45), stay: Duration.seconds(15))
    /// The least time from one start of the noise to the next. A tone paces itself, unless its device takes no time.
    private static let commandPeriod = Duration.seconds(1)
    private static let tonePeriod = Duration.milliseconds(500)

    private let daemon: LocationManager
    private let noise: Noise
    private var raised: [String: Occurrence] = [:]
    private var loss: Occurrence?
    private var lossTimer: Task<Void, any Error>?
    private var recentLosses: [ContinuousClock.Instant] = []
    private var crashing: (event: Occurrence, timer: Task<Void, any Error>)?
    private var repeats = Repeats()
    private var hasListened = false
    private var player: Task<Void, Never>?
    private var lastFailure: String?

    init(daemon: LocationManager, noise: Noise) { (self.daemon, self.noise) = (daemon, noise) }

    nonisolated func run() async throws {
        try await daemon.listenLive(to: [.alarm], outlastsRefusal: true) { try await handle($0) }
    }

    private func handle(_ update: Update<Message>) async throws {
        defer { follow() }
        switch update {
        case .value(let message):
            guard let alarm = try message.alarmEvent(), case let event = try Occurrence(line: message.line),
                !repeats.isRepeat(event)
            else { return }
            raised[alarm.identifier] = alarm.event == .raised ? event : nil
            Output.warn("\(alarm.event): \(alarm.text)")
        case .notice(let notice) where notice.kind == .connected:
            // The greeting follows.
            (raised, repeats, hasListened) = ([:], Repeats(), true)
            endLoss()
            Output.warn("listening for alarms")
        case .notice(let notice) where notice.error?.code == .denied:
            if notice.kind == .disconnected { try await poll() }
        case .notice(let notice) where notice.kind == .disconnected:
            try beginLoss(because: notice.message)
        case .notice(let notice):
            Output.warn(notice.message)
        }
    }

    /// While location services are off nobody may subscribe, but alarms are raised and can be listed.
    private func poll() async throws {
        do {
            let standing = try await daemon.alarms().alarms.filter { $0.state == .raised }
            raised = [:]
            for alarm in standing {
                let line = JournalEvent.alarm(AlarmEvent(.raised, of: alarm)).line(.unmarked)
                raised[alarm.identifier] = try Occurrence(line: line.dropLast())
            }
            hasListened = true
            endLoss()
        } catch {
            guard hasListened || !(error is LocationError) else { throw error }
            try beginLoss(because: "\(error)")
        }
    }

    private func beginLoss(because cause: String) throws {
        guard lossTimer == nil else { return }
        Output.warn(cause)
        let event = try Occurrence(
            type: "alarm", event: "raised", cause: "blind", reason: "the daemon is lost: \(cause)")
        lossTimer = Task {
            try await Task.sleep(for: Self.lossDelay)
            try Task.checkCancellation()
            loss = event
            follow()
        }
        recentLosses = recentLosses.filter { .now - $0 < Self.crashLoop.within } + [.now]
        guard recentLosses.count >= Self.crashLoop.losses else { return }
        let reason = "the daemon is lost again and again; see its log"
        Output.warn(reason)
        crashing?.timer.cancel()
        let timer = Task {
            try await Task.sleep(for: Self.crashLoop.stay)
            try Task.checkCancellation()
            crashing = nil
            follow()
        }
        crashing = (try Occurrence(type: "alarm", event: "raised", cause: "blind", reason: reason), timer)
    }

    private func endLoss() {
        lossTimer.take()?.cancel()
        loss = nil
    }

    private var cause: Occurrence? { loss ?? crashing?.event ?? raised.min { $0.key < $1.key }?.value }

    /// A new player waits for the last one to end, so that two copies never run.
    private func follow() {
        guard loss != nil || crashing != nil || !raised.isEmpty else { return player?.cancel() ?? () }
        guard player?.isCancelled ?? true else { return }
        player = Task { [earlier = player] in
            await earlier?.value
            while !Task.isCancelled, let cause { await play(for: cause) }
            if case .tone(let speaker) = noise { await blocking(speaker.close) }
            lastFailure = nil
        }
    }

    private func play(for event: Occurrence) async {
        let start = ContinuousClock.now
        var (failure, period) = (String?.none, Self.commandPeriod)
        switch noise {
        case .tone(let speaker):
            failure = await blocking {
                do { try speaker.playTone() } catch { return "\(error)" }
                return nil
            }
            period = Self.tonePeriod
        case .command(let program):
            do {
                let ending = try await program.run(for: event)
                if ending != .status(0), !Task.isCancelled { failure = "\(program.name) \(ending)" }
            } catch {
                failure = "\(program.name) \(error)"
            }
        }
        if let failure {
            if failure != lastFailure {
                Output.warn("THE ALARM DOES NOT SOUND: \(failure); it is tried again and again")
            }
            Output.ringBell()
        }
        lastFailure = failure
        try? await Task.sleep(until: start + period)
    }
}
