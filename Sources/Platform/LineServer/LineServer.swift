import CLinux
import EventLoop
import Glibc
import LocationModel
import LocationProtocol
import LocationSupport
import Scheduling

/// What the connections of one socket share: each gets its turn, and their output is sent before the loop sleeps.
package final class LineServer {
    let poller: SocketPoller
    private let loop: EventLoop
    private var unflushed: [LineConnection] = []
    private var flushing: [LineConnection] = []
    private var waitingForTurn: [LineConnection] = []
    private lazy var turns = Timer(on: loop) { [unowned self] in giveTurn() }

    package init(on loop: EventLoop) throws(Failure) {
        self.loop = loop
        poller = try SocketPoller(on: loop)
    }

    package var needsFlush: Bool { !unflushed.isEmpty }

    /// Call it after each of the loop's callbacks.
    package func flush() {
        while !unflushed.isEmpty {
            swap(&unflushed, &flushing)
            for connection in flushing { connection.flush() }
            flushing.removeAll(keepingCapacity: true)
        }
    }

    /// Greets a client that is not admitted and says why, without waiting for it.
    package static func turnAway(_ socket: Descriptor, hello: [UInt8], because error: LocationError) {
        let lines = hello + ReplyAddress.none.error(error)
        _ = send(socket.number, lines, lines.count, Int32(MSG_NOSIGNAL))
    }

    func scheduleFlush(of connection: LineConnection) { unflushed.append(connection) }

    func scheduleTurn(of connection: LineConnection) {
        waitingForTurn.append(connection)
        turns.start(after: 0)
    }

    private func giveTurn() {
        guard !waitingForTurn.isEmpty else { return }
        waitingForTurn.removeFirst().serve()
        if !waitingForTurn.isEmpty { turns.start(after: 0) }
    }
}

extension Descriptor {
    private static let mostGroups = 1024

    /// Who is at the other end of a Unix socket, as the kernel says.
    package var peer: (user: UInt32, groups: Set<UInt32>)? {
        var (user, group) = (uid_t(0), gid_t(0))
        guard locationd_peer(number, &user, &group) else { return nil }
        var others = [gid_t](repeating: 0, count: Self.mostGroups)
        let count = locationd_peer_groups(number, &others, Int32(others.count))
        return (user, Set([group] + others.prefix(max(Int(count), 0))))
    }
}
