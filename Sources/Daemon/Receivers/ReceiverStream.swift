import EventLoop
import LocationSupport
import Positioning
import Scheduling

/// Reads an open descriptor through a decoder, and delivers the reports.
final class ReceiverStream<Decoder: ReceiverDecoder> {
    enum ReadResult {
        case decoded(bytes: Int, DecoderOutcome)
        case nothingYet, end
        case failed(code: Int32)
    }

    typealias Decode = (inout Decoder, UnsafeBufferPointer<UInt8>, Now, inout [ReceiverReport]) -> DecoderOutcome

    /// After this silence even a 1 Hz stream has ended, so what the decoder still holds back is reported.
    private static var endInSeconds: Double { 1.5 }

    private unowned let owner: any DriverOwner
    private let loop: EventLoop
    private let watcher: IOWatcher
    private var reports: [ReceiverReport] = []
    private lazy var silence = Timer(on: loop) { [unowned self] in pause(isFinal: false) }
    private lazy var end = Timer(on: loop) { [unowned self] in
        if Uptime.now - health.lastByte > Self.endInSeconds { finish() }
    }
    var decoder: Decoder
    private(set) var health = StreamHealth(opened: .now)

    init(_ watcher: IOWatcher, decoder: Decoder, owner: any DriverOwner, on loop: EventLoop) {
        self.watcher = watcher
        self.decoder = decoder
        self.owner = owner
        self.loop = loop
    }

    var descriptor: Descriptor { watcher.descriptor }

    /// One read. Its reports have been delivered when this returns.
    func read(upTo limit: Int) -> ReadResult {
        read(descriptor, upTo: limit) { $0.consume($1, now: $2, to: &$3) }
    }

    /// The same from a further descriptor that feeds this decoder.
    func read(_ descriptor: Descriptor, upTo limit: Int, with decode: Decode) -> ReadResult {
        decoder.readsSatellites = owner.context.wantsSatellites
        var result = ReadResult.nothingYet
        descriptor.read(upTo: limit) {
            switch $0 {
            case .bytes(let bytes): result = .decoded(bytes: bytes.count, consume(bytes, with: decode))
            case .nothingYet: break
            case .end: result = .end
            case .failed(let code): result = .failed(code: code)
            }
        }
        return result
    }

    /// Delivers the epoch that the stream ended on.
    func finish() { pause(isFinal: true) }

    private func consume(_ bytes: UnsafeBufferPointer<UInt8>, with decode: Decode) -> DecoderOutcome {
        let now = Now.current
        let outcome = decode(&decoder, bytes, now, &reports)
        health.note(bytes: bytes.count, hadSentence: outcome.hadSentence, at: now.uptime)
        if !outcome.hadSentence {
            for case .stray(let cause) in reports { health.noteRefusal(cause, at: now.uptime) }
        }
        silence.deadline = outcome.awaitsSilence ? now.uptime + DecoderOutcome.silenceInSeconds : nil
        deliver(breakingAt: outcome.pathBreaks, now: now)
        return outcome
    }

    private func pause(isFinal: Bool) {
        let now = Now.current
        let outcome = decoder.pause(isFinal: isFinal, now: now, to: &reports)
        if !isFinal, outcome.awaitsSilence { end.start(after: DecoderOutcome.silenceInSeconds) }
        deliver(breakingAt: outcome.pathBreaks, now: now)
    }

    private func deliver(breakingAt pathBreaks: [Int], now: Now) {
        for (index, report) in reports.enumerated() {
            if pathBreaks.contains(index) { owner.breakPath() }
            owner.deliver(report, now: now)
        }
        reports.removeAll(keepingCapacity: true)
    }
}
