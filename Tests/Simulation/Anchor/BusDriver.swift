import NMEA
import Positioning

/// A driver that reads a `Bus` through the real decoder.
final class BusDriver: Driver {
    private(set) var bus: Bus
    private var decoder = NMEADecoder(isLive: true)
    private unowned let owner: any DriverOwner
    private unowned let runtime: VirtualRuntime
    private let timeline: Timeline
    private var isStarted = false

    init(_ bus: Bus, owner: any DriverOwner, timeline: Timeline, on runtime: VirtualRuntime) {
        (self.bus, self.owner, self.timeline, self.runtime) = (bus, owner, timeline, runtime)
    }

    var link: Link { Link(isOpen: isStarted, counts: decoder.counts) }

    func start() {
        isStarted = true
        runtime.schedule(at: timeline.now.rounded(.down) + 1) { [self] in send() }
    }

    func stop() { timeline.require(false, "sources: the receiver was stopped during an anchor watch") }

    private func send() {
        runtime.schedule(at: timeline.now + bus.period) { [self] in send() }
        let bytes = bus.bytes(at: timeline.now, stamped: timeline.wall)
        deliver { reports in bytes.withUnsafeBufferPointer { decoder.consume($0, now: runtime.now, to: &reports) } }
        runtime.schedule(at: timeline.now + DecoderOutcome.silenceInSeconds) { [self] in
            deliver { decoder.pause(isFinal: false, now: runtime.now, to: &$0) }
        }
    }

    private func deliver(_ decode: (inout [ReceiverReport]) -> DecoderOutcome) {
        var reports: [ReceiverReport] = []
        let outcome = decode(&reports)
        for (index, report) in reports.enumerated() {
            if outcome.pathBreaks.contains(index) { owner.breakPath() }
            owner.deliver(report, now: runtime.now)
        }
    }
}
