import Geofencing
import LocationModel
import LocationProtocol

/// Whose a region or an event is.
package struct Owner: Sendable, Hashable {
    let number: Int64

    /// The configuration's regions, and events of the machine itself.
    package static let everyone = Owner(number: -1)

    init(number: Int64) { self.number = number }
    package init(user: UInt32) { number = Int64(user) }

    package var user: UInt32? { UInt32(exactly: number) }
}

package struct StoredRegion: Sendable {
    /// Changes with the shape, so that a late word on the old shape's state touches nothing.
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

package struct JournalEntry: Sendable {
    package let topic: Topic
    package let owner: Owner
    /// The event's line, without its sequence number.
    package let line: [UInt8]

    package init(topic: Topic, owner: Owner, line: [UInt8]) {
        self.topic = topic
        self.owner = owner
        self.line = line
    }

    /// The line as clients get it. Without `sequence` it says that it is not durable.
    package func line(sequence: Int64?) -> [UInt8] {
        line.dropLast(2) + (sequence.map { ",\"sequence\":\($0)}\n" } ?? ",\"durable\":false}\n").utf8
    }
}

package struct JournalPage: Sendable {
    package var events: [(sequence: Int64, line: [UInt8])] = []
    /// Whether events after the one asked for have been dropped to keep the journal's size.
    package var hasGap = false
    package var isLast = true

    package init() {}
}

package enum Write: Sendable {
    case putRegion(StoredRegion)
    case deleteRegion(row: Int64)
    case setMemory(row: Int64, RegionMemory)
    case append(JournalEntry)
    /// Nil deletes it.
    case setValue(key: String, String?)
}

/// All that is read at the start.
package struct StoredState: Sendable {
    /// In batches, so that each can be freed once it is watched.
    package var regions: [[StoredRegion]] = []
    package var values: [String: String] = [:]
    var newestSequence: Int64 = 0
}
