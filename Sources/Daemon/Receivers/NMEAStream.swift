import EventLoop
import LocationSupport
import NMEA
import Positioning
import Scheduling

/// A live stream of NMEA, whatever carries it.
final class NMEAStream {
    private unowned let owner: any DriverOwner
    private let loop: EventLoop
    private var decoder = NMEADecoder(isLive: true)
    private var reports: [ReceiverReport] = []
    private lazy var silence = Timer(on: loop) { [unowned self] in pause() }
    private(set) var health = StreamHealth(opened: .now)

    init(owner: any DriverOwner, on loop: EventLoop) {
        self.owner = owner
        self.loop = loop
    }

    var counts: StreamCounts { decoder.counts }

    /// Whether a sentence came.
    @discardableResult
    func consume(_ bytes: UnsafeBufferPointer<UInt8>) -> Bool {
        let now = Now.current
        decoder.readsSatellites = owner.context.wantsSatellites
        let (hadSentence, awaitsSilence) = decoder.consume(bytes, now: now, to: &reports)
        health.note(bytes: bytes.count, hadSentence: hadSentence, at: now.uptime)
        silence.deadline = awaitsSilence ? now.uptime + NMEADecoder.silence : nil
        deliver(now)
        return hadSentence
    }

    /// Gives out what the stream ended on.
    func finish() { pause(isFinal: true) }

    private func pause(isFinal: Bool = false) {
        let now = Now.current
        decoder.pause(isFinal: isFinal, now: now, to: &reports)
        // A 1 Hz stream would have gone on by then.
        if !isFinal, decoder.awaitsSilence { lastCall.start(after: NMEADecoder.silence) }
        deliver(now)
    }

    private lazy var lastCall = Timer(on: loop) { [unowned self] in
        if Uptime.now - health.lastByte > 1.5 { finish() }
    }

    private func deliver(_ now: Now) {
        for report in reports { owner.deliver(report, now: now) }
        reports.removeAll(keepingCapacity: true)
    }
}
