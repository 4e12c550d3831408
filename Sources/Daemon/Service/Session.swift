import Access
import Delivery
import LocationProtocol
import LocationSupport
import Monitoring

/// Where a session's events and replies go. None of its methods calls back into the service.
package protocol Subscriber: AnyObject {
    var backlog: Backlog { get }
    func send(_ event: SharedEvent)
    func send(_ reply: Reply, to address: ReplyAddress)
    /// Asks for one call to the service's `drained`, once nothing waits to be sent.
    func awaitDrain()
    func sessionBecameReady()
    /// Which of these system services holds `process` or, without one, the process that connected.
    func unit(among units: Set<String>, of process: Int32?) -> String?
}

extension Subscriber {
    package func unit(among units: Set<String>, of process: Int32?) -> String? { nil }
}

/// What a subscriber has been sent and has not taken.
package struct Backlog {
    package let journaledBytes: Int
    /// Of events that can be neither skipped nor read again.
    package let eventBytes: Int
    /// Since when it has taken nothing.
    package let stalledSince: Uptime?

    package init(journaledBytes: Int, eventBytes: Int, stalledSince: Uptime?) {
        (self.journaledBytes, self.eventBytes, self.stalledSince) = (journaledBytes, eventBytes, stalledSince)
    }
}

/// One client, from connecting to leaving.
package final class Session {
    package internal(set) var principal: Principal
    package internal(set) var permission: Permission
    /// Nil once the client has left.
    package var subscriber: (any Subscriber)?
    let number: Int
    var caller: Caller?
    /// Called whenever it is given the position.
    var onLocated: (() -> Void)?
    var providedSource: String?
    var topics: Set<Topic> = []
    /// Requests that will be answered later.
    var unanswered = 0
    /// Changes to regions that are on their way to the disk.
    var unstoredChanges = 0
    private var suspensions = 0

    init(_ principal: Principal, permission: Permission, number: Int) {
        (self.principal, self.permission, self.number) = (principal, permission, number)
    }

    /// Whether it takes a request now.
    package var isReady: Bool { suspensions == 0 }
    package var expectsOutput: Bool { !topics.isEmpty || unanswered > 0 || providedSource != nil }

    var client: RegionCatalog.Client { RegionCatalog.Client(session: number, user: principal.user) }
    var backlog: Backlog { subscriber?.backlog ?? Backlog(journaledBytes: 0, eventBytes: 0, stalledSince: nil) }

    func send(_ event: SharedEvent) { subscriber?.send(event) }
    func send(_ event: Event) { subscriber?.send(SharedEvent(event)) }
    func reply(_ reply: Reply, to address: ReplyAddress) { subscriber?.send(reply, to: address) }

    /// Whether more of a greeting may be sent now. If not, the service's `drained` will be called when it may.
    func hasRoomOrAwaitsDrain() -> Bool {
        if backlog.eventBytes <= JournalCursor.mostUnsentBytes { return true }
        subscriber?.awaitDrain()
        return false
    }

    /// Holds back later requests until `resume`, so that they take effect in order.
    func suspend() { suspensions += 1 }

    func resume() {
        suspensions -= 1
        if isReady { subscriber?.sessionBecameReady() }
    }
}
