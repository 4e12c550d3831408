import LocationSupport
import Positioning

/// Turns NMEA 0183 into reports.
package struct NMEADecoder: ReceiverDecoder {
    private struct Assemblers {
        var epochs: EpochAssembler
        var sky: SkyAssembler?
    }

    private var framer = SentenceFramer()
    private var assemblers: Assemblers

    /// A live stream's dates go on with the clock; a recording's do not.
    package init(isLive: Bool) { assemblers = Assemblers(epochs: EpochAssembler(isLive: isLive)) }

    package var counts: StreamCounts { framer.counts }

    /// GSV is most of a stream, so it is parsed only while a client wants satellites.
    package var readsSatellites: Bool {
        get { assemblers.sky != nil }
        set { if newValue != readsSatellites { assemblers.sky = newValue ? SkyAssembler() : nil } }
    }

    private var awaitsSilence: Bool {
        assemblers.epochs.isOpen || assemblers.epochs.hasEarlyParts || assemblers.sky?.isOpen == true
            || framer.isHolding
    }

    @discardableResult
    package mutating func consume(_ bytes: UnsafeBufferPointer<UInt8>, now: Now, to reports: inout [ReceiverReport])
        -> DecoderOutcome
    {
        let before = framer.counts.sentences
        framer.consume(bytes) { Self.read($0, isChecked: $1, now: now, with: &assemblers, to: &reports) }
        return DecoderOutcome(hadSentence: framer.counts.sentences != before, awaitsSilence: awaitsSilence)
    }

    @discardableResult
    package mutating func pause(isFinal: Bool, now: Now, to reports: inout [ReceiverReport]) -> DecoderOutcome {
        let before = framer.counts.sentences
        framer.pause(isFinal: isFinal) { Self.read($0, isChecked: $1, now: now, with: &assemblers, to: &reports) }
        assemblers.epochs.pause(now: now, to: &reports)
        assemblers.sky?.flush(to: &reports)
        return DecoderOutcome(hadSentence: framer.counts.sentences != before, awaitsSilence: awaitsSilence)
    }

    private static func read(
        _ body: UnsafeBufferPointer<UInt8>, isChecked: Bool, now: Now, with assemblers: inout Assemblers,
        to reports: inout [ReceiverReport]
    ) {
        guard let sentence = Sentence(body, isChecked: isChecked) else { return }
        if sentence.kind == .gsa {
            assemblers.sky?.addUsed(sentence)
        } else if sentence.kind != .gsv {
            assemblers.sky?.endUsedList()
        }
        switch sentence.kind {
        case .rmc, .gga, .gll, .gns: assemblers.epochs.addPosition(sentence, now: now, to: &reports)
        case .gst: assemblers.epochs.addErrorEstimate(sentence, now: now, to: &reports)
        case .vtg, .gsa: assemblers.epochs.addUntimed(sentence, now: now, to: &reports)
        case .zda: assemblers.epochs.calendar.read(zda: sentence, now: now)
        case .gsv: assemblers.sky?.addInView(sentence, to: &reports)
        case .hdt, .ths, .hdg, .hdm:
            if let heading = ReceiverHeading(sentence) { reports.append(.heading(heading)) }
        }
    }
}
