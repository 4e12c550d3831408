import CLinux
import EventLoop
import Glibc
import LocationSupport

/// Watches the clients' sockets behind one descriptor, and serves a few of them in each turn of the loop.
///
/// sd-event fetches all that is ready before each callback, so thousands that are ready at once would cost their square.
final class SocketPoller {
    /// Calls back while a socket is ready, until it is released.
    final class Member {
        /// While it is nil, not even a hang-up is reported.
        private(set) var events: IOWatcher.Events? = .readable
        fileprivate let handler: (IOWatcher.Events) -> Void
        private let socket: Descriptor
        private let poll: Descriptor

        init(_ socket: Descriptor, of poller: SocketPoller, _ handler: @escaping (IOWatcher.Events) -> Void)
            throws(Failure)
        {
            (self.socket, poll, self.handler) = (socket, poller.poll, handler)
            guard control(EPOLL_CTL_ADD) else { throw Failure("cannot wait for a client", code: errno) }
        }

        deinit { control(EPOLL_CTL_DEL) }

        func watch(for new: IOWatcher.Events?) {
            guard new?.rawValue != events?.rawValue else { return }
            let operation = new == nil ? EPOLL_CTL_DEL : events == nil ? EPOLL_CTL_ADD : EPOLL_CTL_MOD
            events = new
            control(operation)
        }

        @discardableResult
        private func control(_ operation: Int32) -> Bool {
            var event = epoll_event()
            event.events = events?.rawValue ?? 0
            event.data.ptr = Unmanaged.passUnretained(self).toOpaque()
            return epoll_ctl(poll.number, operation, socket.number, &event) == 0
        }
    }

    private struct Turn {
        weak var member: Member?
        let events: IOWatcher.Events
    }

    /// Well above what the listener accepts at a time, so that clients leave faster than they come.
    private static let batch = 128
    /// Seconds after which the rest of a batch waits for the loop's next turn.
    private static let turnBudget = 0.001

    private let poll: Descriptor
    private var watcher: IOWatcher?
    private var turns: [Turn] = []

    init(on loop: EventLoop) throws(Failure) {
        guard let poll = Descriptor(epoll_create1(Int32(EPOLL_CLOEXEC))) else {
            throw Failure("cannot wait for clients", code: errno, cure: "raise LimitNOFILE")
        }
        self.poll = poll
        watcher = try IOWatcher(poll, on: loop) { [unowned self] _ in serve() }
    }

    private func serve() {
        if turns.isEmpty { fetch() }
        let end = Uptime.now + Self.turnBudget
        while let turn = turns.popLast() {
            if let member = turn.member, member.events != nil { member.handler(turn.events) }
            guard Uptime.now < end else { return }
        }
    }

    private func fetch() {
        let ready = [epoll_event](unsafeUninitializedCapacity: Self.batch) { events, count in
            count = events.baseAddress.map { max(Int(epoll_wait(poll.number, $0, Int32(Self.batch), 0)), 0) } ?? 0
        }
        turns = ready.reversed().map { event in
            Turn(
                member: event.data.ptr.map { Unmanaged<Member>.fromOpaque($0).takeUnretainedValue() },
                events: IOWatcher.Events(rawValue: event.events))
        }
    }
}
