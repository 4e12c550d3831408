import LocationSupport

/// Decides whose fixes are published. Sources are numbered best first.
package struct SourceSelector {
    /// How long a better source must hold its fix again before we go back to it.
    package static let steadyTime = 5.0
    /// How long after a start a worse source waits for a better one that has not failed.
    package static let headStart = 2.5

    private struct Candidate {
        var trackingSince: Uptime?
        var hasLostFix = false
        var isUnavailable = false
    }

    private var candidates: [Candidate]
    private let started: Uptime
    package private(set) var active: Int?

    package init(count: Int, now: Uptime) {
        candidates = Array(repeating: Candidate(), count: count)
        started = now
    }

    /// Whether to publish the fix that `source` just gave.
    package mutating func accepts(fixFrom source: Int, now: Uptime) -> Bool {
        let since = candidates[source].trackingSince ?? now
        candidates[source].trackingSince = since
        if let current = active {
            if source < current, !candidates[source].hasLostFix || now - since >= Self.steadyTime { active = source }
        } else if now - started >= Self.headStart
            || candidates[..<source].allSatisfy({ $0.isUnavailable || $0.hasLostFix })
        {
            active = source
        }
        return active == source
    }

    package mutating func set(_ source: Int, isUnavailable: Bool) { candidates[source].isUnavailable = isUnavailable }

    /// The source that takes over, if `source` was the active one and another has a fix.
    package mutating func lose(_ source: Int) -> Int? {
        guard candidates[source].trackingSince.take() != nil else { return nil }
        candidates[source].hasLostFix = true
        guard active == source else { return nil }
        active = candidates.firstIndex { $0.trackingSince != nil }
        return active
    }
}
