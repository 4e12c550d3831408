import EventLoop
import Glibc
import LocationSupport

/// A connected socket that is read when it is ready, and whose unsent bytes wait without holding up the loop.
final class BufferedSocket {
    /// Reports wait for a client up to this many bytes, and until it has taken nothing for this long.
    private static let longestBurstInBytes = 256 << 10
    private static let stallTimeoutInSeconds = 1.0

    private let watcher: IOWatcher
    private var lastProgress = Uptime.now
    private(set) var unsent: [UInt8] = []
    /// False once the peer has ended its output.
    var isReading = true { didSet { watch() } }

    /// `handler` is called for input and for a hang-up.
    init(_ socket: Descriptor, on loop: EventLoop, _ handler: @escaping (_ hasHungUp: Bool) -> Void) throws(Failure) {
        let relay = Relay()
        watcher = try IOWatcher(socket, on: loop) { events in
            if events.contains(.writable) { relay.socket?.send([]) }
            if events != .writable { handler(!events.isDisjoint(with: .hangUp)) }
        }
        relay.socket = self
    }

    private final class Relay { weak var socket: BufferedSocket? }

    var descriptor: Descriptor { watcher.descriptor }

    /// A failure shows as a hang-up.
    func send(_ bytes: [UInt8]) {
        let all = unsent.isEmpty ? bytes : unsent + bytes
        let sent = Glibc.send(descriptor.number, all, all.count, Int32(MSG_NOSIGNAL))
        guard sent < all.count || !unsent.isEmpty else { return }
        if sent > 0 || unsent.isEmpty { lastProgress = .now }
        unsent = Array(all.dropFirst(max(sent, 0)))
        watch()
    }

    /// A client that has stalled misses whole reports, and is sent new ones once it reads again.
    func offer(_ report: [UInt8]) {
        let keepsUp =
            unsent.isEmpty
            || (unsent.count < Self.longestBurstInBytes && Uptime.now - lastProgress < Self.stallTimeoutInSeconds)
        if keepsUp { send(report) }
    }

    private func watch() { watcher.events = IOWatcher.Events(reading: isReading, writing: !unsent.isEmpty) }
}
