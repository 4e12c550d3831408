import LocationSupport

/// Keeps the one cause to name for a source without a fix, so that a mixture of troubles gives one steady message.
package struct NoFixDiagnosis: Sendable {
    /// A cause gives way to a lesser one when it has not been seen for this long.
    private static let precedenceInSeconds = 3.0
    /// With no sign of any cause for this long, the position sentences have stopped.
    private static let lifetimeInSeconds = 12.0

    private var latest: (cause: NoFixCause, seen: Uptime)?

    package init() {}

    package var cause: NoFixCause { latest?.cause ?? .noPositionSentences }

    /// When to make a new diagnosis, for a receiver whose epochs count as missing after `patience` seconds.
    package func expiry(patience: Double) -> Uptime? { latest.map { $0.seen + max(Self.lifetimeInSeconds, patience) } }

    package mutating func note(_ cause: NoFixCause, at now: Uptime) {
        if let latest, cause > latest.cause, now - latest.seen < Self.precedenceInSeconds { return }
        latest = (cause, now)
    }
}
