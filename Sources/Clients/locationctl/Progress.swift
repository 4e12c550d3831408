@preconcurrency import Glibc

/// A count on standard error, for work that turns out to take a while.
struct Progress {
    /// Work that ends sooner shows no count.
    private static let firstDelay = Duration.milliseconds(500)
    /// The time between counts on a terminal, where each replaces the last, and elsewhere.
    private static let terminalPeriod = Duration.milliseconds(100)
    private static let logPeriod = Duration.seconds(2)

    private let verb: String
    private let total: Int
    private let isTerminal = isatty(STDERR_FILENO) == 1
    private var due = ContinuousClock.now + Progress.firstDelay
    private var isShown = false

    init(_ verb: String, of total: Int) {
        self.verb = verb
        self.total = total
    }

    mutating func show(_ done: Int) {
        guard ContinuousClock.now >= due else { return }
        due = .now + (isTerminal ? Self.terminalPeriod : Self.logPeriod)
        isShown = true
        fputs("\(verb) \(done) of \(total)\(isTerminal ? "\r" : "\n")", stderr)
    }

    func finish() { if isShown, isTerminal { fputs("\u{1B}[K", stderr) } }
}
