import Dispatch
import Glibc
import Synchronization

/// Waits for all sockets of the process on one thread, since Swift's own few must not block.
final class Poller: Sendable {
    private struct Wait {
        let events: Int16
        var deadline: SuspendingClock.Instant
        let continuation: CheckedContinuation<Void, Never>
    }

    /// Deadlines may pass by this much, so that those of many sockets share one wake-up.
    private static let slackInMilliseconds = 25.0
    private static let instance = Mutex<Poller?>(nil)

    /// By descriptor. Only the thread takes one out, so no socket is closed while it is polled.
    private let waits = Mutex<[Int32: Wait]>([:])
    /// A byte written to the second ends the poll.
    private let bell: (Int32, Int32)

    /// Nil, with `errno` set, for lack of descriptors.
    static var shared: Poller? {
        instance.withLock { instance in
            instance = instance ?? Poller()
            return instance
        }
    }

    private init?() {
        var ends: [Int32] = [0, 0]
        let type = Int32(SOCK_STREAM.rawValue | SOCK_NONBLOCK.rawValue | SOCK_CLOEXEC.rawValue)
        guard socketpair(AF_UNIX, type, 0, &ends) == 0 else { return nil }
        bell = (ends[0], ends[1])
        DispatchQueue(label: "LocationClient.Poller").async { while true { self.pollOnce() } }
    }

    /// Resumes when the socket is ready, at the deadline, or after `interrupt`. A socket has one wait at a time.
    func add(
        _ descriptor: Int32, events: Int32, until deadline: SuspendingClock.Instant,
        resuming continuation: CheckedContinuation<Void, Never>
    ) {
        waits.withLock { $0[descriptor] = Wait(events: Int16(events), deadline: deadline, continuation: continuation) }
        ring()
    }

    func interrupt(_ descriptor: Int32) {
        waits.withLock { $0[descriptor]?.deadline = .now }
        ring()
    }

    private func ring() { _ = send(bell.1, "!", 1, Int32(MSG_NOSIGNAL)) }

    private func pollOnce() {
        var (entries, deadline) = waits.withLock { waits in
            (waits.map { pollfd(fd: $0, events: $1.events, revents: 0) }, waits.values.lazy.map(\.deadline).min())
        }
        entries.append(pollfd(fd: bell.0, events: Int16(POLLIN), revents: 0))
        let left = deadline.map { ($0 - .now) / .milliseconds(1) }
        let timeout = left.map { $0 <= 0 ? 0 : Int32(min($0 + Self.slackInMilliseconds, Double(Int32.max))) }
        poll(&entries, nfds_t(entries.count), timeout ?? -1)
        if entries.removeLast().revents != 0 {
            withUnsafeTemporaryAllocation(of: UInt8.self, capacity: 1024) { _ = read(bell.0, $0.baseAddress, $0.count) }
        }
        let now = SuspendingClock.now
        let over = waits.withLock { waits in
            entries.compactMap { entry in
                entry.revents != 0 || waits[entry.fd]?.deadline ?? now <= now
                    ? waits.removeValue(forKey: entry.fd) : nil
            }
        }
        for wait in over { wait.continuation.resume() }
    }
}
