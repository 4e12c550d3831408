import LocationSupport
import NMEA
import Positioning

/// Turns NMEA 0183, u-blox's UBX, or both in one stream, into reports.
package struct MixedDecoder: ReceiverDecoder {
    private var splitter = FrameSplitter()
    private var protocols: Protocols

    /// A live stream's dates go on with the clock; a recording's do not.
    package init(isLive: Bool) { protocols = Protocols(nmea: NMEADecoder(isLive: isLive)) }

    /// A frame counts as a sentence.
    package var counts: StreamCounts { protocols.nmea.counts + protocols.frames }
    /// How many intact messages of either protocol have had a place for a position, with a fix or without.
    package var positionMessages: Int { protocols.nmea.positionSentences &+ protocols.positionFrames }

    package var readsSatellites: Bool {
        get { protocols.nmea.readsSatellites }
        set { protocols.nmea.readsSatellites = newValue }
    }

    package var awaitsSilence: Bool { splitter.isHolding || protocols.awaitsSilence }

    @discardableResult
    package mutating func consume(_ bytes: UnsafeBufferPointer<UInt8>, now: Now, to reports: inout [ReceiverReport])
        -> DecoderOutcome
    {
        let before = counts.sentences
        splitter.consume(bytes) { protocols.read($0, now: now, to: &reports) }
        return outcome(hadSentence: counts.sentences != before)
    }

    @discardableResult
    package mutating func pause(isFinal: Bool, now: Now, to reports: inout [ReceiverReport]) -> DecoderOutcome {
        let before = counts.sentences
        if isFinal { splitter.finish { protocols.read($0, now: now, to: &reports) } }
        protocols.pause(isFinal: isFinal, now: now, to: &reports)
        return outcome(hadSentence: counts.sentences != before)
    }

    private mutating func outcome(hadSentence: Bool) -> DecoderOutcome {
        var outcome = DecoderOutcome(hadSentence: hadSentence, awaitsSilence: awaitsSilence)
        swap(&outcome.pathBreaks, &protocols.joiner.pathBreaks)
        return outcome
    }
}

/// Hands each piece of the stream to its protocol, and their reports to the joiner.
private struct Protocols {
    /// GSV counts again after this many of its lists without one in UBX, which may come only every ten epochs.
    private static let skiesUntilNMEACounts = 12

    var nmea: NMEADecoder
    var joiner = EpochJoiner()
    private(set) var frames = StreamCounts()
    private(set) var positionFrames = 0
    private var solutions = SolutionAssembler()
    private var headings = HeadingReader()
    private var sky = SkyReader()
    private var nmeaSkiesToSkip = 0
    /// Each protocol's reports before they are joined. They are kept to reuse their memory.
    private var (fromNMEA, fromUBX) = ([ReceiverReport](), [ReceiverReport]())

    init(nmea: NMEADecoder) { self.nmea = nmea }

    var awaitsSilence: Bool { nmea.awaitsSilence || solutions.isOpen || joiner.isHolding }

    mutating func read(_ piece: FrameSplitter.Piece, now: Now, to reports: inout [ReceiverReport]) {
        switch piece {
        case .other(let bytes):
            runNMEA(now: now, to: &reports) { $0.consume(bytes, now: now, to: &$1) }
        case .frame(let code, let payload):
            frames.sentences &+= 1
            if let frame = Frame(code: code, payload: payload) { read(frame, now: now, to: &reports) }
        case .damagedFrame(let code):
            // Before the first intact frame, this is noise that happens to start like one.
            guard frames.sentences != 0 else { return }
            frames.corruptSentences &+= 1
            guard let kind = Frame.Kind(rawValue: code) else { return }
            if kind.hasVerdict { solutions.hasMissedVerdict = true }
            if kind.hasPosition { join(.stray(.damaged), from: .ubx, to: &reports) }
        }
    }

    mutating func pause(isFinal: Bool, now: Now, to reports: inout [ReceiverReport]) {
        runUBX(now: now, to: &reports) { $0.close(now: now, to: &$1) }
        runNMEA(now: now, to: &reports) { $0.pause(isFinal: isFinal, now: now, to: &$1) }
        joiner.send(to: &reports)
    }

    private mutating func read(_ frame: Frame, now: Now, to reports: inout [ReceiverReport]) {
        switch frame.kind {
        case .sat, .svInfo:
            guard nmea.readsSatellites, let satellites = sky.read(frame) else { return }
            nmeaSkiesToSkip = Self.skiesUntilNMEACounts
            reports.append(.satellites(satellites))
        case .att, .hnrAtt, .relPosNED:
            if let heading = headings.read(frame) { reports.append(.heading(heading)) }
        default:
            if frame.kind.hasPosition { positionFrames &+= 1 }
            runUBX(now: now, to: &reports) { $0.add(frame, now: now, to: &$1) }
            if let heading = headings.read(frame) { reports.append(.heading(heading)) }
        }
    }

    private mutating func runNMEA(
        now: Now, to reports: inout [ReceiverReport],
        _ step: (inout NMEADecoder, inout [ReceiverReport]) -> DecoderOutcome
    ) {
        guard positionFrames != 0 || nmeaSkiesToSkip > 0 else {
            let start = reports.count
            let pathBreaks = step(&nmea, &reports).pathBreaks
            if !pathBreaks.isEmpty { joiner.pathBreaks += pathBreaks }
            for index in (start..<reports.count).reversed() {
                guard let time = reports[index].time else { continue }
                let isFix = if case .fix = reports[index] { true } else { false }
                return joiner.noteSent(at: time, from: .nmea, isFix: isFix)
            }
            return
        }
        let pathBreaks = step(&nmea, &fromNMEA).pathBreaks
        if let time = nmea.latestSentence { joiner.noteSentence(at: time) }
        for index in fromNMEA.indices {
            // A decoder that is still learning holds an epoch until its next begins. The joiner needs them in order.
            if let time = fromNMEA[index].time {
                solutions.passesUnflagged = true
                solutions.close(before: time.millisecondOfDay, now: now, to: &fromUBX)
                while !fromUBX.isEmpty { join(fromUBX.removeFirst(), from: .ubx, to: &reports) }
            }
            if pathBreaks.contains(index) {
                joiner.send(to: &reports)
                joiner.pathBreaks.append(reports.count)
            }
            join(fromNMEA[index], from: .nmea, to: &reports)
        }
        fromNMEA.removeAll(keepingCapacity: true)
    }

    private mutating func runUBX(
        now: Now, to reports: inout [ReceiverReport], _ step: (inout SolutionAssembler, inout [ReceiverReport]) -> Void
    ) {
        solutions.passesUnflagged = nmea.positionSentences != 0
        guard solutions.passesUnflagged else {
            step(&solutions, &reports)
            if let (time, isFix) = solutions.reported.take() {
                joiner.noteSent(at: time, from: .ubx, isFix: isFix, place: solutions.lastPlace)
            }
            return
        }
        step(&solutions, &fromUBX)
        while !fromUBX.isEmpty {
            let report = fromUBX.removeFirst()
            if let time = report.time {
                nmea.close(before: time.millisecondOfDay, now: now, to: &fromNMEA)
                while !fromNMEA.isEmpty { join(fromNMEA.removeFirst(), from: .nmea, to: &reports) }
            }
            join(report, from: .ubx, to: &reports)
        }
    }

    private mutating func join(
        _ report: ReceiverReport, from origin: Origin, to reports: inout [ReceiverReport]
    ) {
        if case .satellites = report, nmeaSkiesToSkip > 0 {
            nmeaSkiesToSkip -= 1
            return
        }
        joiner.add(report, from: origin, place: solutions.lastPlace, to: &reports)
    }
}
