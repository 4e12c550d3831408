import Access
import Geofencing
import LocationProtocol
import LocationSupport
import Monitoring
import Motion

package enum Write: Sendable, Equatable {
    case region(RegionWrite)
    indirect case append(JournalEntry)
    /// Nil deletes it.
    case setValue(key: String, String?)

    /// Whether it comes from merely being under way. If a power cut takes it, the next fixes bring it back.
    var isRoutine: Bool {
        switch self {
        case .append(let entry): entry.event.topic == .significantChange
        case .setValue(let key, let value):
            key == StoredKeys.significantChangeOrigin.name || (key == StoredKeys.rest.name && value == nil)
        case .region: false
        }
    }
}

package struct JournalPage: Sendable {
    package var events: [Event] = []
    /// The sequence up to which it reaches; nil if it is empty.
    package var through: Int64?
    /// Whether events after the one asked for are missing: dropped to keep the journal's size, or unreadable.
    package var hasGap = false
    /// Events after the one asked for and up to this sequence may have been dropped.
    package var droppedThrough: Int64 = 0
    package var isLast = true
    /// Why some or all of it could not be read.
    package var failure: Failure?

    package init() {}

    package init(failure: Failure) { (self.failure, hasGap) = (failure, true) }

    /// Leaves out the events of other regions than these.
    mutating func narrow(to identifiers: Set<String>) {
        struct Subject: Decodable { let identifier: String? }
        events.removeAll { event in
            guard case .stored(let line, _) = event,
                let identifier = (try? decodeJSON(Subject.self, from: line))?.identifier
            else { return false }
            return !identifiers.contains(identifier)
        }
    }
}

/// All that is read at the start.
package struct StoredState: Sendable {
    /// In batches, so that each can be freed once it is watched.
    var regions: [[(record: StoredRegion, boundary: Boundary)]] = []
    var values: [String: String] = [:]
    var degradations: [Degradation] = []
    var alarms: [StoredAlarm] = []
    var newestSequence: Int64 = 0
    /// Only for a journal that has events and no stored identity, as in format 1.
    var journalFingerprint: UInt64?

    package init() {}
}

/// Where writes go. It blocks, so only the store's work queue uses it.
package protocol Persistence: Sendable {
    /// All or nothing. Returns the sequence numbers of the journal entries. Without `syncs` it outlasts a crash, but
    /// perhaps not a power cut.
    func commit(_ writes: [Write], journalLimit: Int, syncs: Bool) throws(Failure) -> [Int64]
    /// Makes all commits so far outlast a power cut.
    func sync()
    func page(of topic: Topic, for owner: Owner, after sequence: Int64) -> JournalPage
    /// These are apart from the database. The place is only a cache, so a failure to keep or read it is no problem.
    func lastPlace() -> LastKnownPlace?
    func keep(lastPlace: LastKnownPlace?)
    func close()
}
