import LocationSupport

/// Calls back once at `deadline`.
///
/// Most deadlines move later with every epoch. That costs no system call here: the timer goes off at the
/// old time, and only then is it set again.
package final class Timer {
    private let runtime: any Runtime
    private let handler: () -> Void
    private var wakeup: (any Wakeup)?
    private var armedFor: Uptime?

    package var deadline: Uptime? {
        didSet {
            guard let deadline else { return }
            if armedFor.map({ deadline < $0 }) ?? true { arm(deadline) }
        }
    }

    package init(on runtime: any Runtime, _ handler: @escaping () -> Void) {
        self.runtime = runtime
        self.handler = handler
        // The wake-up ends with the timer. A weak reference would make each retain of the timer slower.
        wakeup = runtime.makeWakeup { [unowned self] in wake() }
    }

    package func start(after seconds: Double) { deadline = runtime.uptime + seconds }

    /// Unlike a nil `deadline`, this also spares the wake-up.
    package func cancel() {
        deadline = nil
        if armedFor.take() != nil { wakeup?.disarm() }
    }

    /// Follows the deadline of a value.
    package func follow(_ time: Uptime?) {
        if let time { deadline = time } else { cancel() }
    }

    private func arm(_ time: Uptime) {
        armedFor = time
        wakeup?.arm(for: time)
    }

    private func wake() {
        armedFor = nil
        guard let due = deadline else { return }
        guard due <= runtime.uptime else { return arm(due) }
        deadline = nil
        handler()
    }
}
