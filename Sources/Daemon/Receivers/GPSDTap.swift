import EventLoop
import GPSD
import Positioning

/// A further connection to gpsd, which carries the packets and reports of one of its several devices.
final class GPSDTap {
    private let dialer: Dialer
    private var watcher: IOWatcher?
    /// It could not be opened, or gpsd has closed it.
    private(set) var hasEnded = false

    /// `read` reads the socket once, and returns whether it is still open.
    init(_ target: HostAndPort, device: String, on loop: EventLoop, read: @escaping (Descriptor) -> Bool) {
        dialer = Dialer(target, mode: .connectTCP, on: loop)
        dialer.dial { [unowned self] result in
            guard let socket = try? result.get() else { return end() }
            watcher = try? IOWatcher(socket, on: loop) { [weak self] _ in if !read(socket) { self?.end() } }
            guard watcher != nil else { return end() }
            GPSDDriver.send(GPSDCommand.watch(packets: true, device: device), to: socket)
        }
    }

    deinit { dialer.cancel() }

    private func end() { (watcher, hasEnded) = (nil, true) }
}
