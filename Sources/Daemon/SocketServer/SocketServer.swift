import Access
import CLinux
import EventLoop
import LineServer
import LocationModel
import LocationProtocol
import LocationSupport
import Scheduling
import Service

/// Admits clients on the daemon's socket, and gives each a session of the service.
package final class SocketServer {
    private static let hello = JSONWriter.hello { $0.member("op", "subscribe") }
    /// Beside those of the clients.
    private static let ownDescriptors = 256

    let service: LocationService
    /// For requests that are too long to parse on the loop.
    let parser: any WorkQueue
    /// The bytes of each user's requests that are not yet whole, or not yet parsed.
    var unfinishedBytes: [UInt32: Int] = [:]
    var admission: AdmissionPolicy
    private let lines: LineServer

    package init(listener: Listener, service: LocationService, parser: any WorkQueue, on loop: EventLoop)
        throws(Failure)
    {
        self.service = service
        self.parser = parser
        lines = try LineServer(on: loop)
        let descriptors = locationd_raise_descriptor_limit(UInt64(Limits.connections + Self.ownDescriptors))
        admission = AdmissionPolicy(descriptors: Int(descriptors))
        try listener.start(on: loop) { [unowned self] in admit($0) }
        // Events leave before anything else is done. Closing a client may change the demand, and that may cause more.
        loop.afterEachEvent { [lines] in
            repeat {
                lines.flush()
                service.finishCallback()
            } while lines.needsFlush
        }
    }

    private func admit(_ socket: Descriptor) {
        guard let (user, groups) = socket.peer else { return }
        let principal = Principal(
            user: user, groups: groups, unit: ControlGroups.unit(among: service.decidedUnits, ofPeer: socket))
        let ticket: AdmissionPolicy.Ticket
        do { ticket = try admission.admit(user, with: service.permission(of: principal)) } catch {
            return LineServer.turnAway(socket, hello: Self.hello, because: error)
        }
        guard let connection = try? LineConnection(socket, of: lines) else { return admission.release(ticket) }
        connection.send(Self.hello, as: .reply)
        let session = service.connect(principal)
        let client = Client(connection, session: session, ticket: ticket, server: self)
        session.subscriber = client
        connection.start(with: client)
    }
}
