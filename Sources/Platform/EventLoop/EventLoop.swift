import CSystemd
import Glibc
import LocationModel
import LocationSupport

/// The one thread on which everything that does not block happens.
package final class EventLoop {
    package let handle: OpaquePointer
    private var signals: [(source: OpaquePointer, handler: Handler)] = []
    private var followUps: [() -> Void] = []
    private var isRunning = false

    final class Handler {
        let run: () -> Void
        init(_ run: @escaping () -> Void) { self.run = run }
    }

    package init() throws(Failure) {
        var created: OpaquePointer?
        let status = sd_event_new(&created)
        guard status >= 0, let created else { throw Failure("cannot create the event loop", code: -status) }
        handle = created
    }

    deinit {
        for (source, _) in signals { sd_event_source_unref(source) }
        sd_event_unref(handle)
    }

    /// Keeps signals for `onSignal`. Call it before any thread starts, since threads inherit this.
    package func holdSignals(_ numbers: [Int32]) {
        var set = sigset_t()
        sigemptyset(&set)
        for number in numbers { sigaddset(&set, number) }
        pthread_sigmask(SIG_BLOCK, &set, nil)
    }

    package func onSignal(_ number: Int32, _ run: @escaping () -> Void) throws(Failure) {
        let handler = Handler(run)
        var source: OpaquePointer?
        let status = sd_event_add_signal(
            handle, &source, number,
            { _, _, context in
                if let context { Unmanaged<Handler>.fromOpaque(context).takeUnretainedValue().run() }
                return 0
            }, Unmanaged.passUnretained(handler).toOpaque())
        guard status >= 0, let source else { throw Failure("cannot watch signal \(number)", code: -status) }
        signals.append((source, handler))
    }

    /// Runs `work` after every callback, which lets all that one callback caused leave in one system call.
    package func afterEachEvent(_ work: @escaping () -> Void) { followUps.append(work) }

    package func run() throws(Failure) {
        isRunning = true
        sd_event_set_watchdog(handle, 1)
        while true {
            for work in followUps { work() }
            guard isRunning else { return }
            let status = sd_event_run(handle, .max)
            guard status >= 0 || status == -EINTR else { throw Failure("the event loop failed", code: -status) }
        }
    }

    package func stop() { isRunning = false }
}

extension Uptime {
    package static var now: Uptime {
        var time = timespec()
        clock_gettime(CLOCK_BOOTTIME, &time)
        return Uptime(seconds: Double(time.tv_sec) + Double(time.tv_nsec) / 1e9)
    }
}

extension Now {
    package static var current: Now {
        var time = timespec()
        clock_gettime(CLOCK_REALTIME, &time)
        let milliseconds = Int64(time.tv_sec) * 1000 + Int64(time.tv_nsec) / 1_000_000
        return Now(uptime: .now, wall: Timestamp(milliseconds: milliseconds))
    }
}
