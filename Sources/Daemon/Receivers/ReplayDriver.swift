import EventLoop
import LocationModel
import LocationSupport
import Positioning
import Scheduling

/// Plays a recording, paced by its own times.
final class ReplayDriver: Driver {
    /// Reads and reports in one turn of the loop, so that clients are served in between.
    private static let stepsPerTurn = 128
    /// How often a replay at full speed looks whether its subscribers have caught up.
    private static let congestionPollInSeconds = 0.002

    private unowned let owner: any DriverOwner
    private let loop: EventLoop
    private let path: String
    private let speed: Double
    private let loops: Bool
    /// Nil unless the recording is to have today's times.
    private var clock: ReplayClock?
    private var recording: Recording?
    private var queue: ArraySlice<Recording.Item> = []
    private var pace: (time: Timestamp, played: Uptime)?
    private var hasPlayed = false
    private var isOver = false
    private var problem: String?
    private lazy var timer = Timer(on: loop) { [unowned self] in recording == nil ? start() : play() }

    init(path: String, speed: Double, loops: Bool, restamps: Bool, owner: any DriverOwner, on loop: EventLoop) {
        self.path = path
        self.speed = speed
        self.loops = loops
        clock = restamps ? ReplayClock() : nil
        self.owner = owner
        self.loop = loop
    }

    var link: Link { Link(isOpen: recording != nil, problem: problem, counts: recording?.counts) }

    func start() {
        guard !isOver else { return owner.linkChanged() }
        do throws(Failure) {
            if recording == nil { recording = try Recording(path: path) }
            problem = nil
        } catch {
            problem = error.description
        }
        timer.start(after: recording == nil ? retryInterval : 0)
        owner.linkChanged()
    }

    /// It goes on from the same place when it is needed again.
    func stop() {
        timer.cancel()
        pace = nil
        if !isOver { problem = nil }
    }

    private func play() {
        guard let recording else { return }
        guard speed > 0 || !owner.context.isCongested else { return timer.start(after: Self.congestionPollInSeconds) }
        for _ in 0..<Self.stepsPerTurn {
            guard let (report, breaksPath) = queue.first else {
                guard !recording.isFinished else { return finish(recording) }
                queue = recording.readMore(wantsSatellites: owner.context.wantsSatellites)[...]
                continue
            }
            let now = Now.current
            if speed > 0, let time = report.time {
                let due = pace.map { $0.played + ReplayClock.pause(from: $0.time, to: time) / speed } ?? now.uptime
                guard due <= now.uptime else {
                    timer.deadline = due
                    return
                }
                pace = (time, now.uptime - due > ReplayClock.longestLagInSeconds ? now.uptime : due)
            }
            queue.removeFirst()
            hasPlayed = hasPlayed || report.time != nil
            if breaksPath { owner.breakPath() }
            owner.deliver(clock?.restamped(report, now: now.wall) ?? report, now: now)
        }
        timer.start(after: 0)
    }

    private func finish(_ finished: Recording) {
        recording = nil
        if loops, hasPlayed, finished.failure == nil {
            (hasPlayed, pace) = (false, nil)
            clock?.rewind()
            owner.breakPath()
            recording = try? Recording(path: path)
            return timer.start(after: speed > 0 ? ReplayClock.restartPauseInSeconds / speed : 0)
        }
        isOver = true
        problem =
            finished.failure?.description
            ?? (hasPlayed
                ? "the replay of \(path) has finished; add ?loop to repeat it"
                : "the replay of \(path) has finished, and it holds no NMEA or UBX position and no GPX point; check the file")
        owner.linkChanged()
    }
}
