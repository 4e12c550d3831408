import CLinux
import EventLoop
import Glibc
import LocationModel
import LocationProtocol
import LocationSupport

protocol SwitchboardDelegate: AnyObject {
    func handle(_ line: RequestLine, from connection: Connection) -> Bool
    func permission(of peer: Credentials) -> Permission
    func drained(_ connection: Connection)
    func closed(_ connection: Connection)
}

/// Admits connections, gives each its turn, and sends their output before the loop sleeps.
final class Switchboard: ConnectionOwner {
    /// Kept from clients, so that a receiver or the database can always be opened.
    private static let reservedDescriptors = 32

    let parser: Worker
    unowned var delegate: (any SwitchboardDelegate)?
    private(set) var connections: [ObjectIdentifier: Connection] = [:]
    private let loop: EventLoop
    private let crowd: Crowd
    private let mostConnections: Int
    private var accounts: [UInt32: Account] = [:]
    /// Connections that were not authorized when they came.
    private var strangers: Set<ObjectIdentifier> = []
    private var unflushed: [Connection] = []
    private var flushing: [Connection] = []
    private var waitingForTurn: [Connection] = []
    private lazy var turns = Timer(on: loop) { [unowned self] in giveTurn() }

    init(on loop: EventLoop) throws(Failure) {
        self.loop = loop
        crowd = try Crowd(on: loop)
        parser = try Worker(on: loop)
        let descriptors = locationd_raise_descriptor_limit(UInt64(Limits.connections + 256))
        mostConnections = min(Limits.connections, max(Int(descriptors) - Self.reservedDescriptors, 4))
    }

    func account(of user: UInt32) -> Account {
        if let known = accounts[user] { return known }
        let account = Account(user: user)
        accounts[user] = account
        return account
    }

    func admit(_ socket: Descriptor) {
        guard let peer = Credentials(socket), let permission = delegate?.permission(of: peer) else { return }
        if let limit = exceededLimit(user: peer.user, permission: permission) { return refuse(socket, limit) }
        let account = account(of: peer.user)
        guard let connection = try? Connection(socket, credentials: peer, account: account, owner: self, in: crowd)
        else { return }
        connection.permission = permission
        account.connections += 1
        connections[ObjectIdentifier(connection)] = connection
        if !permission.isAuthorized { strangers.insert(ObjectIdentifier(connection)) }
        connection.send(Events.hello, as: .reply)
    }

    private func exceededLimit(user: UInt32, permission: Permission) -> String? {
        let own = accounts[user]?.connections ?? 0
        // Root must be able to shut out those who have taken every place.
        let spare = permission.isAdministrator && own < 4 ? 4 : 0
        if connections.count >= mostConnections + spare {
            return "locationd takes at most \(mostConnections) connections"
                + (mostConnections < Limits.connections ? "; raise its limit of open files" : "")
        }
        guard !permission.isAuthorized else {
            // Under a low limit of open files, one user could otherwise take them all.
            let most = permission.isAdministrator ? Limits.connectionsPerUser : mostConnections / 2
            return own < most ? nil : "one user may have at most \(most) connections"
        }
        if own >= Limits.Unauthorized.connectionsPerUser {
            return "a user who is not authorized may have at most \(Limits.Unauthorized.connectionsPerUser) connections"
        }
        let most = min(Limits.Unauthorized.connections, mostConnections / 4)
        return strangers.count < most
            ? nil : "users who are not authorized may have at most \(most) connections together"
    }

    func flush() {
        while !unflushed.isEmpty {
            swap(&unflushed, &flushing)
            for connection in flushing { connection.flush() }
            flushing.removeAll(keepingCapacity: true)
        }
    }

    func handle(_ line: RequestLine, from connection: Connection) -> Bool {
        delegate?.handle(line, from: connection) ?? false
    }
    func needsFlush(_ connection: Connection) { unflushed.append(connection) }
    func drained(_ connection: Connection) { delegate?.drained(connection) }

    func needsTurn(_ connection: Connection) {
        guard !connection.awaitsTurn else { return }
        connection.awaitsTurn = true
        waitingForTurn.append(connection)
        turns.start(after: 0)
    }

    func closed(_ connection: Connection) {
        connections[ObjectIdentifier(connection)] = nil
        strangers.remove(ObjectIdentifier(connection))
        delegate?.closed(connection)
        connection.account.connections -= 1
        if connection.account.isUnused { accounts[connection.account.user] = nil }
    }

    private func giveTurn() {
        guard !waitingForTurn.isEmpty else { return }
        let connection = waitingForTurn.removeFirst()
        connection.awaitsTurn = false
        connection.resume()
        if !waitingForTurn.isEmpty { turns.start(after: 0) }
    }

    private func refuse(_ socket: Descriptor, _ limit: String) {
        let lines = Events.hello + ReplyAddress.none.error(LocationError(.limitExceeded, limit))
        _ = send(socket.number, lines, lines.count, Int32(MSG_NOSIGNAL))
    }
}

extension Credentials {
    fileprivate init?(_ socket: Descriptor) {
        var (user, group) = (uid_t(0), gid_t(0))
        guard locationd_peer(socket.number, &user, &group) else { return nil }
        var others = [gid_t](repeating: 0, count: 1024)
        let count = locationd_peer_groups(socket.number, &others, Int32(others.count))
        self.init(user: user, groups: [group] + others.prefix(max(Int(count), 0)))
    }
}
