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
