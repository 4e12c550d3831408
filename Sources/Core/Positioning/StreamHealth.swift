import LocationSupport

/// How much of a stream could be decoded.
@usableFromInline
package struct StreamCounts: Sendable, Equatable {
    package var sentences = 0
    package var corruptSentences = 0
    package var discardedBytes = 0

    package init() {}

    @usableFromInline package static func + (left: Self, right: Self) -> Self {
        var sum = left
        sum.sentences &+= right.sentences
        sum.corruptSentences &+= right.corruptSentences
        sum.discardedBytes &+= right.discardedBytes
        return sum
    }
}

/// Tells whether a stream carries sentences, only other bytes, or nothing.
package struct StreamHealth {
    package enum Verdict: Sendable, Equatable {
        case fine, silent, notNMEA
        /// Position sentences come, but none can be trusted.
        case refused(NoFixCause)
    }

    /// Seconds without a sentence after which a stream has a problem.
    package static let silenceTimeout = 3.0
    /// Up to this much after the last sentence is a line end or a sentence cut short, and not noise.
    private static let strayBytes = 16

    package private(set) var lastByte: Uptime
    package private(set) var lastSentence: Uptime?
    package private(set) var bytesSinceSentence = 0
    private var lastRefusal: (cause: NoFixCause, time: Uptime)?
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

    package mutating func noteRefusal(_ cause: NoFixCause, at now: Uptime) { lastRefusal = (cause, now) }

    /// Until then the verdict cannot turn bad.
    package var fineUntil: Uptime { (lastSentence ?? opened) + Self.silenceTimeout }

    package func verdict(at now: Uptime) -> Verdict {
        guard now >= fineUntil else { return .fine }
        if let (cause, time) = lastRefusal, now - time < Self.silenceTimeout { return .refused(cause) }
        // A stream that has sent only noise stays `notNMEA` after the noise stops.
        let isNoisy =
            bytesSinceSentence > Self.strayBytes && (lastSentence == nil || now - lastByte < Self.silenceTimeout)
        return isNoisy ? .notNMEA : .silent
    }
}
