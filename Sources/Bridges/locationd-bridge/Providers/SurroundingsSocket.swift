import EventLoop
import Glibc
import LineServer
import LocationModel
import LocationProtocol
import LocationSupport
import Surroundings

/// The socket on which `locationctl` lists, erases and adds to what a bridge has learned. That tells where the machine
/// has been, so it is for root and the bridge's own user.
final class SurroundingsSocket {
    /// Learns the present scan at a spot, and answers with how many access points it has.
    typealias Marker = (Spot, @escaping (Result<Int, LocationError>) -> Void) -> Void

    private static let transmittersPerPage = 1000
    private static let hello = JSONWriter.hello { $0.member("op", "list") }

    private let listener: Listener
    private let lines: LineServer
    private let store: any LearnedSurroundings
    private let mark: Marker?
    private var clients: [Client] = []

    /// Nil, with a warning, if the socket cannot be made. Positions do not depend on it.
    static func open(
        _ name: String, beside daemon: String, store: any LearnedSurroundings, on loop: EventLoop, mark: Marker? = nil
    ) -> SurroundingsSocket? {
        do {
            return try SurroundingsSocket(SocketPath.named(name, beside: daemon), store: store, on: loop, mark: mark)
        } catch {
            Log.warning("`locationctl \(name)` cannot reach this bridge: \(error)")
            return nil
        }
    }

    private init(_ path: String, store: any LearnedSurroundings, on loop: EventLoop, mark: Marker?) throws(Failure) {
        (self.store, self.mark, lines, listener) = (store, mark, try LineServer(on: loop), try Listener(path: path))
        try listener.start(on: loop) { [unowned self] in accept($0) }
        loop.afterEachEvent { [lines] in lines.flush() }
    }

    func close() { listener.removeSocket() }

    private func accept(_ socket: Descriptor) {
        guard let user = socket.peer?.user, user == 0 || user == geteuid() else {
            let refusal = LocationError(.denied, "only root may see or change what has been learned; use sudo")
            return LineServer.turnAway(socket, hello: Self.hello, because: refusal)
        }
        guard let connection = try? LineConnection(socket, of: lines) else { return }
        let client = Client(connection, of: self)
        connection.send(Self.hello, as: .reply)
        connection.start(with: client)
        clients.append(client)
    }

    private func handle(_ line: [UInt8], answer: @escaping ([UInt8]) -> Void) {
        var address = ReplyAddress.none
        do {
            switch try SurroundingsRequest(line: line, address: &address) {
            case .list(let after):
                let page = try store.transmitters(after: after, limit: Self.transmittersPerPage)
                answer(
                    address.reply { json in
                        json.key("transmitters")
                        json.array(page) { json, transmitter in json.object { $0.members(of: transmitter) } }
                        json.member("next", page.count == Self.transmittersPerPage ? page.last?.name : nil)
                    })
            case .erase(let center, let radius):
                let count = try store.erase(within: center.map { ($0, radius) })
                answer(address.reply { $0.member("transmitters", count) })
            case .mark(let place, let accuracy, let floor):
                guard let mark else { throw LocationError.invalid("only the wifi bridge takes marks") }
                mark(Spot(place, accuracy: accuracy, floor: floor)) { [address] result in
                    switch result {
                    case .success(let count): answer(address.reply { $0.member("transmitters", count) })
                    case .failure(let error): answer(address.error(error))
                    }
                }
            }
        } catch {
            answer(address.error(error as? LocationError ?? LocationError(.historyFailure, "\(error)")))
        }
    }

    private final class Client: LineHandler {
        private static let mostOpenRequests = 16

        let bytesPerRead = 4096
        private let connection: LineConnection
        private unowned let socket: SurroundingsSocket
        private var openRequests = 0

        init(_ connection: LineConnection, of socket: SurroundingsSocket) {
            (self.connection, self.socket) = (connection, socket)
        }

        var isReady: Bool {
            openRequests < Self.mostOpenRequests && connection.outbox.replyBytes < Limits.unsentReplyBytes
        }
        var expectsOutput: Bool { openRequests > 0 }

        func admits(lineOf length: Int, readLength: Int) -> Bool {
            guard length > bytesPerRead else { return true }
            let error = LocationError(.limitExceeded, "a request may have at most \(bytesPerRead) bytes")
            connection.send(ReplyAddress.none.error(error), as: .reply)
            return false
        }

        func serveNext() -> Bool {
            guard let line = connection.nextLine() else { return false }
            openRequests += 1
            socket.handle(line) { [self] in
                openRequests -= 1
                connection.send($0, as: .reply)
            }
            return true
        }

        func peerLeft() { connection.close() }
        func drained() {}
        func closed(isOverLimit: Bool) { socket.clients.removeAll { $0 === self } }
    }
}
