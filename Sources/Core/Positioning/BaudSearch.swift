import LocationSupport

/// Tries one line speed after another until sentences come.
package struct BaudSearch {
    /// The most common first.
    package static let bauds = [9600, 4800, 115_200, 38_400, 57_600, 19_200, 230_400, 460_800, 921_600]
    /// The time at each rate in the first round: enough for one epoch of a 1 Hz receiver.
    private static let firstRoundWaitInSeconds = 1.25
    /// The time at each rate in later rounds: enough for a receiver that sends every 2 s.
    private static let laterRoundWaitInSeconds = 2.5
    /// In the first round, more noise than this ends a rate's turn early. Later rounds sit it out, because a receiver
    /// may send mostly binary data and a few sentences.
    private static let noiseLimitInBytes = 600
    /// Bytes that are read this soon after a change of rate were received at the rate before.
    private static let settlingTimeInSeconds = 0.05

    private let candidates: [Int]
    private var attempts = 0
    private var started: Uptime
    private var noise = 0
    private var hasHeardAnything = false

    package init(first: Int?, now: Uptime) {
        let all = BaudSearch.bauds
        candidates = all.filter { $0 == first } + all.filter { $0 != first }
        started = now
    }

    package var baud: Int { candidates[attempts % candidates.count] }
    package var hasTriedAll: Bool { attempts >= candidates.count }

    /// When to call `advance`.
    package var deadline: Uptime {
        if hasTriedAll { return started + Self.laterRoundWaitInSeconds }
        return noise > Self.noiseLimitInBytes ? started : started + Self.firstRoundWaitInSeconds
    }

    package mutating func heard(noise count: Int, now: Uptime) {
        if now - started > Self.settlingTimeInSeconds { noise = min(noise + count, 1 << 30) }
    }

    package mutating func advance(now: Uptime) {
        // The first bytes restart the search: the rates before them were tried while the receiver sent nothing.
        attempts = noise > 0 && !hasHeardAnything && attempts > 0 ? 0 : attempts + 1
        hasHeardAnything = hasHeardAnything || noise > 0
        started = now
        noise = 0
    }
}
