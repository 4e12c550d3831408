import LocationModel
import LocationProtocol

/// Counts connections, so that no user can take every place.
package struct AdmissionPolicy {
    /// One admitted connection. Give it back when that closes.
    package struct Ticket {
        fileprivate let user: UInt32
        fileprivate let wasAuthorized: Bool
    }

    /// Kept from clients, so that a receiver or the database can always be opened.
    private static let reservedDescriptors = 32
    /// Beyond the limit, since root must be able to shut out those who have taken every place.
    private static let administratorsSpare = 4

    private let capacity: Int
    private var total = 0
    private var unauthorized = 0
    private var byUser: [UInt32: Int] = [:]

    /// `descriptors` is the process's limit of open files.
    package init(descriptors: Int) {
        capacity = min(Limits.connections, max(descriptors - Self.reservedDescriptors, 4))
    }

    package mutating func admit(_ user: UInt32, with permission: Permission) throws(LocationError) -> Ticket {
        if let limit = exceededLimit(own: byUser[user] ?? 0, permission) { throw LocationError(.limitExceeded, limit) }
        let ticket = Ticket(user: user, wasAuthorized: permission.isAuthorized)
        count(ticket, by: 1)
        return ticket
    }

    package mutating func release(_ ticket: Ticket) { count(ticket, by: -1) }

    private mutating func count(_ ticket: Ticket, by step: Int) {
        let own = (byUser[ticket.user] ?? 0) + step
        byUser[ticket.user] = own == 0 ? nil : own
        total += step
        if !ticket.wasAuthorized { unauthorized += step }
    }

    private func exceededLimit(own: Int, _ permission: Permission) -> String? {
        let spare = permission.isAdministrator && own < Self.administratorsSpare ? Self.administratorsSpare : 0
        if total >= capacity + spare {
            return "locationd takes at most \(capacity) connections"
                + (capacity < Limits.connections ? "; raise its limit of open files" : "")
        }
        guard !permission.isAuthorized else {
            // Under a low limit of open files, one user could otherwise take them all.
            let most = permission.isAdministrator ? Limits.connectionsPerUser : capacity / 2
            return own < most ? nil : "one user may have at most \(most) connections"
        }
        if own >= Limits.Unauthorized.connectionsPerUser {
            return "a user who is not authorized may have at most \(Limits.Unauthorized.connectionsPerUser) connections"
        }
        let most = min(Limits.Unauthorized.connections, capacity / 4)
        return unauthorized < most ? nil : "users who are not authorized may have at most \(most) connections together"
    }
}
