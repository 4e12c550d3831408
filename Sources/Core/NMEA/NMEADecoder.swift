import LocationSupport
import Positioning

/// Turns a receiver's bytes into reports.
package struct NMEADecoder {
    /// Seconds without bytes that end an epoch. It is under the 1 s of the protocol, and far above any pause in one.
    package static let silence = 0.8

    private struct Assemblers {
        var epochs: EpochAssembler
        var sky: SkyAssembler?
    }

    private var framer = SentenceFramer()
    private var assemblers: Assemblers

    /// A live stream's dates go on with the clock; a recording's do not.
    package init(isLive: Bool) { assemblers = Assemblers(epochs: EpochAssembler(isLive: isLive)) }

    package var counts: StreamCounts { framer.counts }

    /// GSV is most of a stream, so it is parsed only while somebody looks at the sky.
    package var readsSatellites: Bool {
        get { assemblers.sky != nil }
        set { if newValue != readsSatellites { assemblers.sky = newValue ? SkyAssembler() : nil } }
    }

    /// Whether `pause` has anything to do.
    package var awaitsSilence: Bool {
        assemblers.epochs.isOpen || assemblers.epochs.hasEarlyParts || assemblers.sky?.isOpen == true
            || framer.isHolding
    }

    /// Says whether a sentence came, and whether `pause` has anything to do.
    @discardableResult
    package mutating func consume(_ bytes: UnsafeBufferPointer<UInt8>, now: Now, to reports: inout [ReceiverReport])
        -> (hadSentence: Bool, awaitsSilence: Bool)
    {
        let before = framer.counts.sentences
        framer.consume(bytes) { Self.read($0, isChecked: $1, now: now, with: &assemblers, to: &reports) }
        return (framer.counts.sentences != before, awaitsSilence)
    }

    /// Call after `silence`, and with `isFinal` when the stream ends.
    package mutating func pause(isFinal: Bool = false, now: Now, to reports: inout [ReceiverReport]) {
        framer.pause(isFinal: isFinal) { Self.read($0, isChecked: $1, now: now, with: &assemblers, to: &reports) }
        assemblers.epochs.pause(now: now, to: &reports)
        assemblers.sky?.flush(to: &reports)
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
