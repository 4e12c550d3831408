import CSystemd
import Glibc
import LocationSupport
import Scheduling

extension EventLoop: Runtime {
    package var uptime: Uptime { .now }
    package var now: Now { .current }

    package func makeWakeup(_ handler: @escaping () -> Void) -> any Wakeup { LoopWakeup(on: self, handler) }
    package func makeWorkQueue() throws(Failure) -> any WorkQueue { try Worker(on: self) }
    package func log(_ level: LogLevel, _ message: String) { Log.write(level, message) }
}

private final class LoopWakeup: Wakeup {
    /// sd-event treats an accuracy of zero as 250 ms.
    private static let accuracyInMicroseconds: UInt64 = 1

    private var source: OpaquePointer?
    private let handler: () -> Void

    init(on loop: EventLoop, _ handler: @escaping () -> Void) {
        self.handler = handler
        sd_event_add_time(
            loop.handle, &source, CLOCK_BOOTTIME, .max, Self.accuracyInMicroseconds,
            { _, _, context in
                guard let context else { return 0 }
                let wakeup = Unmanaged<LoopWakeup>.fromOpaque(context).takeUnretainedValue()
                withExtendedLifetime(wakeup) { wakeup.handler() }
                return 0
            }, Unmanaged.passUnretained(self).toOpaque())
    }

    deinit { sd_event_source_disable_unref(source) }

    func arm(for time: Uptime) {
        guard let source else { return }
        sd_event_source_set_time(source, UInt64(exactly: (max(time.seconds, 0) * 1e6).rounded(.up) + 1) ?? .max)
        sd_event_source_set_enabled(source, Int32(SD_EVENT_ONESHOT))
    }

    func disarm() {
        if let source { sd_event_source_set_enabled(source, Int32(SD_EVENT_OFF)) }
    }
}
