import LocationSupport

/// How much of a stream made sense.
package struct StreamCounts: Sendable, Equatable {
    package var sentences = 0
    package var corruptSentences = 0
    package var discardedBytes = 0

    package init() {}
}

/// Tells silence from noise from NMEA.
package struct StreamHealth {
    package enum Verdict { case fine, silent, notNMEA }

    package static let silenceTimeout = 3.0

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
        // Noise that has stopped is still the best clue, if nothing else ever came.
        let isNoisy = bytesSinceSentence > 16 && (lastSentence == nil || now - lastByte < Self.silenceTimeout)
        return isNoisy ? .notNMEA : .silent
    }
}
