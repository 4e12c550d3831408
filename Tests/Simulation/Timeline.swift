import LocationModel

/// The virtual clock, what is due on it, and the record of one run.
final class Timeline {
    private static let start = Timestamp(milliseconds: 1_790_000_000_000)

    /// Seconds since the run began.
    private(set) var now = 0.0
    private(set) var steps = 0
    private(set) var trace: [(time: Double, text: String)] = []
    /// The first rule that was broken.
    private(set) var failure: String?
    /// How often each kind of trouble was met, which shows that the checks had something to check.
    private(set) var counts: [String: Int] = [:]
    /// Latest first.
    private var due: [(time: Double, work: () -> Void)] = []

    var wall: Timestamp { Self.start + now }

    static func seconds(of time: Timestamp) -> Double { time - start }

    func at(_ time: Double, _ work: @escaping () -> Void) {
        let time = max(time, now)
        due.insert((time, work), at: due.lastIndex { $0.time > time }.map { $0 + 1 } ?? 0)
    }

    func after(_ seconds: Double, _ work: @escaping () -> Void) { at(now + seconds, work) }

    func run(until end: Double, checking check: () -> Void) {
        while failure == nil, let next = due.last, next.time <= end {
            due.removeLast()
            (now, steps) = (next.time, steps + 1)
            next.work()
            check()
        }
        if failure == nil { now = end }
    }

    func clear() { due = [] }

    func note(_ text: String) { if failure == nil { trace.append((now, text)) } }

    func count(_ what: String) { counts[what, default: 0] += 1 }

    func require(_ holds: Bool, _ otherwise: @autoclosure () -> String) {
        if !holds, failure == nil { failure = otherwise() }
    }
}
