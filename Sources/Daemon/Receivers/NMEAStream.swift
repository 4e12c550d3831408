import EventLoop
import LocationModel
import NMEA

/// A live stream of NMEA, whatever carries it.
final class NMEAStream {
    private unowned let owner: any DriverOwner
    private var decoder = NMEADecoder(isLive: true)
    private var reports: [ReceiverReport] = []
    private lazy var silence = Timer(on: owner.context.loop) { [unowned self] in pause() }
    private(set) var health = StreamHealth(opened: .now)

    init(owner: any DriverOwner) { self.owner = owner }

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

    private lazy var lastCall = Timer(on: owner.context.loop) { [unowned self] in
        if Uptime.now - health.lastByte > 1.5 { finish() }
    }

    private func deliver(_ now: Now) {
        for report in reports { owner.deliver(report, now: now) }
        reports.removeAll(keepingCapacity: true)
    }
}

/// Tells silence from noise from NMEA.
struct StreamHealth {
    enum Verdict { case fine, silent, notNMEA }

    static let patience = 3.0

    private(set) var lastByte: Uptime
    private(set) var lastSentence: Uptime?
    private(set) var bytesSinceSentence = 0
    private let opened: Uptime

    init(opened: Uptime) {
        self.opened = opened
        lastByte = opened
    }

    mutating func note(bytes: Int, hadSentence: Bool, at now: Uptime) {
        lastByte = now
        bytesSinceSentence = hadSentence ? 0 : min(bytesSinceSentence + bytes, 1 << 30)
        if hadSentence { lastSentence = now }
    }

    /// Until then the verdict cannot turn bad.
    var fineUntil: Uptime { (lastSentence ?? opened) + Self.patience }

    func verdict(at now: Uptime) -> Verdict {
        guard now >= fineUntil else { return .fine }
        // Noise that has stopped is still the best clue, if nothing else ever came.
        let isNoisy = bytesSinceSentence > 16 && (lastSentence == nil || now - lastByte < Self.patience)
        return isNoisy ? .notNMEA : .silent
    }
}
