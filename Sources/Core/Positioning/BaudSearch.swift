import LocationSupport

/// Tries one line speed after another until sentences come.
package struct BaudSearch {
    /// In the order in which receivers use them.
    package static let bauds = [9600, 4800, 115_200, 38_400, 57_600, 19_200, 230_400, 460_800, 921_600]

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

    /// The first round is quick. Later ones wait for receivers that speak every 2 s, or mostly in binary.
    package var deadline: Uptime { hasTriedAll ? started + 2.5 : noise > 600 ? started : started + 1.25 }

    package mutating func heard(noise count: Int, now: Uptime) {
        // What comes at once was received at the rate before, and says nothing against this one.
        if now - started > 0.05 { noise = min(noise + count, 1 << 30) }
    }

    package mutating func advance(now: Uptime) {
        // Rates that were tried before the receiver woke up have not had their chance.
        attempts = noise > 0 && !hasHeardAnything && attempts > 0 ? 0 : attempts + 1
        hasHeardAnything = hasHeardAnything || noise > 0
        started = now
        noise = 0
    }
}
