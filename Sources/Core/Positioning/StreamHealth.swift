import LocationSupport

/// How much of a stream could be decoded.
package struct StreamCounts: Sendable, Equatable {
    package var sentences = 0
    package var corruptSentences = 0
    package var discardedBytes = 0

    package init() {}
}

/// Tells whether a stream carries sentences, only other bytes, or nothing.
package struct StreamHealth {
    package enum Verdict: Sendable { case fine, silent, notNMEA }

    /// Seconds without a sentence after which a stream has a problem.
    package static let silenceTimeout = 3.0
    /// Up to this much after the last sentence is a line end or a sentence cut short, and not noise.
    private static let strayBytes = 16

    package private(set) var lastByte: Uptime
    package private(set) var lastSentence: Uptime?
    package private(set) var bytesSinceSentence = 0
    private let opened: Uptime

    package init(opened: Uptime) {
        self.opened = opened
        lastByte = opened
    }

    package mutating func note(bytes: Int, hadSentence: Bool, at now: Uptime) {
        lastByte = now
        bytesSinceSentence = hadSentence ? 0 : min(bytesSinceSentence + bytes, 1 << 30)
        if hadSentence { lastSentence = now }
    }

    /// Until then the verdict cannot turn bad.
    package var fineUntil: Uptime { (lastSentence ?? opened) + Self.silenceTimeout }

    package func verdict(at now: Uptime) -> Verdict {
        guard now >= fineUntil else { return .fine }
        // A stream that has sent only noise stays `notNMEA` after the noise stops.
        let isNoisy =
            bytesSinceSentence > Self.strayBytes && (lastSentence == nil || now - lastByte < Self.silenceTimeout)
        return isNoisy ? .notNMEA : .silent
    }
}
