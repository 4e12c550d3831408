import CSystemd
import Glibc
import LocationSupport

/// Calls back once at `deadline`.
///
/// Most deadlines move later with every epoch. That costs no system call here: the timer goes off at the
/// old time, and only then is it set again.
package final class Timer {
    private var source: OpaquePointer?
    private var armedFor: Uptime?
    private let handler: () -> Void

    package var deadline: Uptime? {
        didSet {
            guard let deadline else { return }
            if armedFor.map({ deadline < $0 }) ?? true { arm(deadline) }
        }
    }

    package init(on loop: EventLoop, _ handler: @escaping () -> Void) {
        self.handler = handler
        // sd-event treats an accuracy of zero as 250 ms.
        sd_event_add_time(
            loop.handle, &source, CLOCK_BOOTTIME, .max, 1,
            { _, _, context in
                guard let context else { return 0 }
                let timer = Unmanaged<Timer>.fromOpaque(context).takeUnretainedValue()
                withExtendedLifetime(timer) { timer.wake() }
                return 0
            }, Unmanaged.passUnretained(self).toOpaque())
    }

    deinit { sd_event_source_disable_unref(source) }

    package func start(after seconds: Double) { deadline = .now + seconds }

    /// Unlike a nil `deadline`, this also spares the wake-up.
    package func cancel() {
        deadline = nil
        if armedFor.take() != nil, let source { sd_event_source_set_enabled(source, Int32(SD_EVENT_OFF)) }
    }

    private func arm(_ time: Uptime) {
        guard let source else { return }
        armedFor = time
        sd_event_source_set_time(source, UInt64(exactly: (max(time.seconds, 0) * 1e6).rounded(.up) + 1) ?? .max)
        sd_event_source_set_enabled(source, Int32(SD_EVENT_ONESHOT))
    }

    private func wake() {
        armedFor = nil
        guard let due = deadline else { return }
        guard due <= .now else { return arm(due) }
        deadline = nil
        handler()
    }
}
