import EventLoop
import Glibc
import LocationSupport
import Positioning
import Scheduling

/// Writes RTCM frames to an open port, and never waits for it.
final class CorrectionWriter {
    /// sd-event allows a descriptor one watcher, which the reader has, so a full port is tried again after this time.
    private static let retryIntervalInSeconds = 0.05

    private let descriptor: Descriptor
    private let loop: EventLoop
    private var queue = CorrectionQueue()
    private lazy var retry = Timer(on: loop) { [unowned self] in drain() }

    init(_ descriptor: Descriptor, on loop: EventLoop) { (self.descriptor, self.loop) = (descriptor, loop) }

    // Closing a port waits for up to 30 s for its output to leave.
    deinit { tcflush(descriptor.number, TCOFLUSH) }

    var age: Double? { queue.lastWritten.map { Uptime.now - $0 } }

    /// False if the port is so far behind that frames were dropped.
    func write(_ frames: [[UInt8]]) -> Bool {
        var keepsUp = true
        for frame in frames {
            if queue.add([frame]) { keepsUp = false }
            drain()
        }
        return keepsUp
    }

    private func drain() {
        queue.drain(now: .now) { [number = descriptor.number] bytes in
            bytes.withUnsafeBytes { max(Glibc.write(number, $0.baseAddress, $0.count), 0) }
        }
        retry.follow(queue.isEmpty ? nil : .now + Self.retryIntervalInSeconds)
    }
}
