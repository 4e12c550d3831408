import LocationSupport
import Scheduling

/// The timers and threads of one process, from its start until it is killed.
final class VirtualRuntime: Runtime {
    private final class Alarm: Wakeup {
        private unowned let runtime: VirtualRuntime
        private let handler: () -> Void
        private var generation = 0

        init(on runtime: VirtualRuntime, _ handler: @escaping () -> Void) {
            (self.runtime, self.handler) = (runtime, handler)
        }

        func arm(for time: Uptime) {
            generation += 1
            runtime.schedule(at: time.seconds) { [weak self, generation] in
                if self?.generation == generation { self?.handler() }
            }
        }

        func disarm() { generation += 1 }
    }

    private final class Thread: WorkQueue {
        private unowned let runtime: VirtualRuntime
        private let pace: Pace
        private var busyUntil = 0.0
        private var unfinished = 0

        init(on runtime: VirtualRuntime, pace: @escaping Pace) { (self.runtime, self.pace) = (runtime, pace) }

        var isBusy: Bool { unfinished > 0 }

        /// A job takes effect half way, so that a kill can come before it, or between it and its result.
        func run<Value>(_ job: @escaping @Sendable () -> Value, then completion: @escaping (Value) -> Void) {
            let start = max(runtime.timeline.now, busyUntil)
            let end = start + pace(start)
            (busyUntil, unfinished) = (end, unfinished + 1)
            var result: Value?
            runtime.schedule(at: (start + end) / 2) { result = job() }
            runtime.schedule(at: end) { [self] in
                unfinished -= 1
                result.map(completion)
            }
        }
    }

    /// Gives the seconds that a job takes, given when it can start.
    typealias Pace = (_ start: Double) -> Double

    var isAlive = true
    /// For the work queues that are made from now on.
    var pace: Pace = { _ in 0.01 }
    var afterEachCallback: () -> Void = {}
    private let timeline: Timeline

    init(on timeline: Timeline) { self.timeline = timeline }

    var uptime: Uptime { Uptime(seconds: timeline.now) }
    var now: Now { Now(uptime: uptime, wall: timeline.wall) }

    func makeWakeup(_ handler: @escaping () -> Void) -> any Wakeup { Alarm(on: self, handler) }
    func makeWorkQueue() -> any WorkQueue { Thread(on: self, pace: pace) }
    func log(_ level: LogLevel, _ message: String) { timeline.note("log: " + message) }

    /// Runs `work` as one callback of the loop.
    func call(_ work: () -> Void) {
        guard isAlive else { return }
        work()
        if isAlive { afterEachCallback() }
    }

    func schedule(at time: Double, _ work: @escaping () -> Void) { timeline.at(time) { [self] in call(work) } }
}
