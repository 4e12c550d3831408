import LocationSupport
import Positioning

/// Turns NMEA 0183 into reports.
package struct NMEADecoder: ReceiverDecoder {
    private struct Assemblers {
        var receivers: StreamSeparator
        var sky: SkyAssembler?
        var positionSentences = 0
    }

    private var framer = SentenceFramer()
    private var assemblers: Assemblers

    /// A live stream's dates go on with the clock; a recording's do not.
    package init(isLive: Bool) { assemblers = Assemblers(receivers: StreamSeparator(isLive: isLive)) }

    package var counts: StreamCounts { framer.counts }

    /// How many intact RMC, GGA, GLL and GNS have come, with a fix or without.
    package var positionSentences: Int { assemblers.positionSentences }
    /// The time of day in the last of those that had one, in milliseconds. Its epoch may not have been reported yet.
    package var latestSentence: Int? { assemblers.receivers.lastTime }

    package var readsSatellites: Bool {
        get { assemblers.sky != nil }
        set { if newValue != readsSatellites { assemblers.sky = newValue ? SkyAssembler() : nil } }
    }

    package var awaitsSilence: Bool {
        assemblers.receivers.awaitsSilence || assemblers.sky?.isOpen == true || framer.isHolding
    }

    @discardableResult
    package mutating func consume(_ bytes: UnsafeBufferPointer<UInt8>, now: Now, to reports: inout [ReceiverReport])
        -> DecoderOutcome
    {
        let before = framer.counts.sentences
        framer.consume(bytes) { Self.read($0, $1, now: now, with: &assemblers, to: &reports) }
        return outcome(hadSentence: framer.counts.sentences != before)
    }

    @discardableResult
    package mutating func pause(isFinal: Bool, now: Now, to reports: inout [ReceiverReport]) -> DecoderOutcome {
        let before = framer.counts.sentences
        framer.pause(isFinal: isFinal) { Self.read($0, $1, now: now, with: &assemblers, to: &reports) }
        assemblers.receivers.pause(isFinal: isFinal, now: now, to: &reports)
        assemblers.sky?.flush(to: &reports)
        return outcome(hadSentence: framer.counts.sentences != before)
    }

    /// Reports the open epoch if it lies shortly before a time of day that another protocol has reached.
    package mutating func close(before time: Int, now: Now, to reports: inout [ReceiverReport]) {
        assemblers.receivers.close(before: time, now: now, to: &reports)
    }

    private mutating func outcome(hadSentence: Bool) -> DecoderOutcome {
        var outcome = DecoderOutcome(hadSentence: hadSentence, awaitsSilence: awaitsSilence)
        swap(&outcome.pathBreaks, &assemblers.receivers.pathBreaks)
        return outcome
    }

    private static func read(
        _ body: UnsafeBufferPointer<UInt8>, _ integrity: SentenceFramer.Integrity, now: Now,
        with assemblers: inout Assemblers, to reports: inout [ReceiverReport]
    ) {
        let isChecked: Bool
        switch integrity {
        case .checked: isChecked = true
        case .unchecked: isChecked = false
        case .refused(let cause): return refuse(body, because: cause, to: &reports)
        }
        guard let sentence = Sentence(body, isChecked: isChecked) else {
            if !isChecked { refuse(body, because: .unreadable, to: &reports) }
            return
        }
        if sentence.kind == .gsa {
            assemblers.sky?.addUsed(sentence)
        } else if sentence.kind != .gsv {
            assemblers.sky?.endUsedList()
        }
        switch sentence.kind {
        case .rmc, .gga, .gll, .gns:
            assemblers.positionSentences &+= 1
            assemblers.receivers.addPosition(sentence, now: now, to: &reports)
        case .gst: assemblers.receivers.addErrorEstimate(sentence, now: now, to: &reports)
        case .vtg, .gsa: assemblers.receivers.addUntimed(sentence, now: now, to: &reports)
        case .zda: assemblers.receivers.addDate(sentence, now: now)
        case .gsv: assemblers.sky?.addInView(sentence, to: &reports)
        case .hdt, .ths, .hdg, .hdm:
            if let heading = ReceiverHeading(sentence) { reports.append(.heading(heading)) }
        }
    }

    private static func refuse(
        _ body: UnsafeBufferPointer<UInt8>, because cause: NoFixCause, to reports: inout [ReceiverReport]
    ) {
        if Sentence(body, isChecked: true)?.kind.hasPosition == true { reports.append(.stray(cause)) }
    }
}
