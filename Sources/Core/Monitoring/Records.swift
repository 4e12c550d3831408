import Access
import Geofencing
import LocationModel
import LocationProtocol

package struct StoredRegion: Sendable, Equatable {
    /// A new shape gets a new row, so that a late write of the old shape's state changes nothing.
    package let row: Int64
    package let owner: Owner
    package let region: Region
    /// Nil until it has first been entered.
    package var memory: RegionMemory?

    package init(row: Int64, owner: Owner, region: Region) {
        self.row = row
        self.owner = owner
        self.region = region
    }
}

/// A change to the stored regions.
package enum RegionWrite: Sendable, Equatable {
    case put(StoredRegion)
    case delete(row: Int64)
    case setMemory(row: Int64, RegionMemory)
}

package struct JournalEntry: Sendable, Equatable {
    package let owner: Owner
    package let event: JournalEvent

    package init(_ event: JournalEvent, owner: Owner = .everyone) { (self.event, self.owner) = (event, owner) }
}

/// Names a region through changes of its options and of its shape.
package struct RegionKey: Sendable, Hashable {
    package enum Holder: Sendable, Hashable {
        case owner(Owner)
        /// The region ends with this connection.
        case session(Int)
    }

    package let holder: Holder
    package let identifier: String

    package init(_ identifier: String, of holder: Holder) { (self.holder, self.identifier) = (holder, identifier) }

    /// Nil unless it is a user's stored region.
    var user: UInt32? { owner?.user }
    /// Nil unless it is a stored region.
    package var owner: Owner? { if case .owner(let owner) = holder { owner } else { nil } }
}

/// A `degraded` that has had no `restored`. Those of stored regions are stored.
package struct Degradation: Sendable, Equatable {
    package let key: RegionKey
    package let reason: String
    package let since: Timestamp
    /// Nil until the event is in the journal.
    package var sequence: Int64?

    package init(of key: RegionKey, reason: String, since: Timestamp, sequence: Int64? = nil) {
        (self.key, self.reason, self.since, self.sequence) = (key, reason, since, sequence)
    }

    package var event: JournalEvent { .degraded(identifier: key.identifier, reason: reason, since: since) }
}

/// An alarm that has not been cleared. This is stored.
package struct StoredAlarm: Sendable, Equatable {
    package let owner: Owner
    package let alarm: Alarm

    package init(_ alarm: Alarm, of owner: Owner) { (self.owner, self.alarm) = (owner, alarm) }
}

/// A `blind` that has had no `resumed`. This is stored.
package struct Blindness: Sendable, Equatable, Codable {
    let reason: String
    let since: Timestamp
    /// The journal's newest sequence before it.
    let after: Int64?

    private enum CodingKeys: String, CodingKey {
        case reason = "reason"
        case since = "since"
        case after = "after"
    }

    package var event: JournalEvent { .blind(reason: reason, since: since) }

    package var isValid: Bool { after.map { (0..<Int64.max).contains($0) } ?? true }
}
