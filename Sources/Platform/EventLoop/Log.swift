import Glibc
import LocationSupport
import Scheduling
import Synchronization

/// The daemon's log, on standard error. Messages must hold no coordinates.
package enum Log {
    private struct Budget {
        static let burst = 30.0
        static let secondsPerMessage = 6.0
        /// Messages beyond the budget that errors may take, so that a flapping receiver cannot hide a failing disk.
        static let errorOverdraft = 10.0
        var messages = burst
        var counted = Uptime.now
        var dropped = 0
    }

    private static let budget = Mutex(Budget())
    private static let isJournal: Bool = {
        var output = stat()
        guard let stream = getenv("JOURNAL_STREAM"), fstat(STDERR_FILENO, &output) == 0 else { return false }
        return String(cString: stream) == "\(output.st_dev):\(output.st_ino)"
    }()

    package static func error(_ message: String) { write(.error, message) }
    package static func warning(_ message: String) { write(.warning, message) }
    package static func info(_ message: String) { write(.info, message) }

    static func write(_ level: LogLevel, _ message: String) {
        let dropped: Int? = budget.withLock { budget in
            let now = Uptime.now
            budget.messages = min(Budget.burst, budget.messages + (now - budget.counted) / Budget.secondsPerMessage)
            budget.counted = now
            guard budget.messages >= (level == .error ? -Budget.errorOverdraft : 1) else {
                budget.dropped += 1
                return nil
            }
            budget.messages -= 1
            defer { budget.dropped = 0 }
            return budget.dropped
        }
        guard let dropped else { return }
        let plain = message.unicodeScalars.map { $0.value < 0x20 || (0x7F...0x9F).contains($0.value) ? " " : $0 }
        let line =
            (isJournal ? "<\(level.rawValue)>" : "locationd: ") + String(String.UnicodeScalarView(plain))
            + (dropped > 0 ? " (\(dropped) earlier messages were dropped)\n" : "\n")
        _ = Glibc.write(STDERR_FILENO, line, line.utf8.count)
    }
}
