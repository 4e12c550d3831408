@preconcurrency import Glibc

/// A count on standard error, for work that turns out to take a while.
struct Progress {
    private let verb: String
    private let total: Int
    private let isTerminal = isatty(STDERR_FILENO) == 1
    private var due = ContinuousClock.now + .milliseconds(500)
    private var isShown = false

    init(_ verb: String, of total: Int) {
        self.verb = verb
        self.total = total
    }

    mutating func show(_ done: Int) {
        guard ContinuousClock.now >= due else { return }
        due = .now + .milliseconds(isTerminal ? 100 : 2000)
        isShown = true
        fputs("\(verb) \(done) of \(total)\(isTerminal ? "\r" : "\n")", stderr)
    }

    func finish() { if isShown, isTerminal { fputs("\u{1B}[K", stderr) } }
}
