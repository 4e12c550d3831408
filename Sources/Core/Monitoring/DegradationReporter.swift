import Access
import LocationModel
import LocationProtocol
import LocationSupport
import Positioning

/// Gives each region one `restored` for each `degraded`, through changes to the region and to its owner's permission.
///
/// The regions of an owner who is not permitted are not watched. What stood for them then ends once they are again.
@usableFromInline
package struct DegradationReporter {
    package struct Report: Equatable {
        package let key: RegionKey
        package let event: JournalEvent
    }

    package struct Standing {
        package var degradation: Degradation
        /// The event's place among the journal entries of this run; 0 if it is not one of them.
        package var ordinal = 0
    }

    private struct Record {
        let key: RegionKey
        /// Nil while the region is not watched.
        var need: DegradationDetector.Need?
        /// If false, only `degrade` brought it here, and it leaves when it is restored.
        var asksForDegradation = false
    }

    private var detector = DegradationDetector()
    private var ids: [RegionKey: Int] = [:]
    private var records: [Int: Record] = [:]
    private var lastID = 0
    private var standing: [RegionKey.Holder: [String: Standing]] = [:]
    private var policy: AccessPolicy?
    private var users: Set<UInt32> = []

    /// Call `apply` next.
    package init(restoring degradations: [Degradation]) {
        for degradation in degradations {
            _ = id(of: degradation.key)
            self[degradation.key] = Standing(degradation: degradation)
        }
    }

    /// When to call `review`.
    ///
    /// It changes nothing, but a class that holds the reporter would otherwise copy all of it for each call.
    package var deadline: Uptime? { mutating get { detector.deadline } }

    /// False while what stands may be left from an earlier watch, and the receiver mended since.
    @usableFromInline package var isCurrent: Bool { detector.hasStarted }

    package private(set) subscript(key: RegionKey) -> Standing? {
        get { standing[key.holder]?[key.identifier] }
        set {
            standing[key.holder, default: [:]][key.identifier] = newValue
            if standing[key.holder]?.isEmpty == true { standing[key.holder] = nil }
        }
    }

    /// In order of identifier.
    func degradedKeys(of holder: RegionKey.Holder) -> [RegionKey] {
        (standing[holder] ?? [:]).keys.sorted().map { RegionKey($0, of: holder) }
    }

    package mutating func setWatching(_ isWatching: Bool, now: Uptime) { detector.setWatching(isWatching, now: now) }

    package mutating func apply(_ new: AccessPolicy, in catalog: RegionCatalog, now: Now) -> [Report] {
        let isFirst = policy == nil
        let changed = users.filter { isPermitted($0) != new.watchesStoredRegions(of: $0) }
        policy = new
        guard isFirst || !changed.isEmpty else { return [] }
        let affected = records.filter { isFirst || $0.value.key.user.map(changed.contains) == true }
        return follow(affected.sorted { $0.key < $1.key }.map(\.value.key), in: catalog, now: now)
    }

    /// Takes note of regions that were added, changed or removed.
    package mutating func follow(_ keys: [RegionKey], in catalog: RegionCatalog, now: Now) -> [Report] {
        keys.compactMap { follow($0, region: catalog.region($0), now: now) }
    }

    package mutating func note(_ fix: Fix, now: Now) -> [Report] {
        let changes = detector.note(fix)
        return changes.isEmpty ? [] : reports(of: changes, sourceProblem: nil, now: now)
    }

    package mutating func review(now: Now, sourceProblem: String?) -> [Report] {
        reports(of: detector.review(now: now.uptime), sourceProblem: sourceProblem, now: now)
    }

    /// Degrades a region at once, whatever its options. The next fix that is good enough for it restores it.
    package mutating func degrade(_ key: RegionKey, because reason: String, in catalog: RegionCatalog, now: Now)
        -> [Report]
    {
        guard self[key] == nil, isPermitted(key.user), let region = catalog.region(key) else { return [] }
        let report = begin(key, because: reason, now: now)
        _ = follow(key, region: region, now: now)
        return [report]
    }

    package mutating func noteQueued(_ report: Report, ordinal: Int) {
        if case .degraded = report.event { self[report.key]?.ordinal = ordinal }
    }

    package mutating func noteStored(_ entry: JournalEntry, ordinal: Int, sequence: Int64) {
        guard case .degraded(let identifier, _, _) = entry.event else { return }
        let key = RegionKey(identifier, of: .owner(entry.owner))
        if self[key]?.ordinal == ordinal { self[key]?.degradation.sequence = sequence }
    }

    private func isPermitted(_ user: UInt32?) -> Bool {
        user.map { policy?.watchesStoredRegions(of: $0) ?? false } ?? true
    }

    private mutating func follow(_ key: RegionKey, region: Region?, now: Now) -> Report? {
        let isDegraded = self[key] != nil
        guard isDegraded || region?.asksForDegradation == true else {
            forget(key)
            return nil
        }
        let id = id(of: key)
        guard isPermitted(key.user) else {
            records[id]?.need = nil
            detector.remove(id)
            return nil
        }
        guard let region else {
            forget(key)
            return end(key, because: "the region was removed", now: now)
        }
        let need = DegradationDetector.Need(of: region)
        if isDegraded || need != records[id]?.need {
            detector.set(id, to: need, isDegraded: isDegraded, now: now.uptime)
        }
        records[id] = Record(key: key, need: need, asksForDegradation: region.asksForDegradation)
        return nil
    }

    private mutating func id(of key: RegionKey) -> Int {
        if let id = ids[key] { return id }
        lastID += 1
        (ids[key], records[lastID]) = (lastID, Record(key: key))
        if let user = key.user { users.insert(user) }
        return lastID
    }

    private mutating func forget(_ key: RegionKey) {
        guard let id = ids.removeValue(forKey: key) else { return }
        records[id] = nil
        detector.remove(id)
    }

    private mutating func reports(of changes: [DegradationDetector.Change], sourceProblem: String?, now: Now)
        -> [Report]
    {
        changes.compactMap { change in
            switch change {
            case .degraded(let id, let cause):
                guard let record = records[id], let need = record.need else { return nil }
                return begin(record.key, because: sourceProblem ?? Self.reason(cause, need), now: now)
            case .restored(let id):
                guard let record = records[id] else { return nil }
                if !record.asksForDegradation { forget(record.key) }
                return end(record.key, because: nil, now: now)
            }
        }
    }

    private mutating func begin(_ key: RegionKey, because reason: String, now: Now) -> Report {
        let degradation = Degradation(of: key, reason: reason, since: now.wall)
        self[key] = Standing(degradation: degradation)
        return Report(key: key, event: degradation.event)
    }

    /// It keeps the spelling of the `degraded`, since two spellings of an accent are two names to the database.
    private mutating func end(_ key: RegionKey, because reason: String?, now: Now) -> Report? {
        guard let identifier = self[key]?.degradation.key.identifier else { return nil }
        self[key] = nil
        return Report(key: key, event: .restored(identifier: identifier, reason: reason, at: now.wall))
    }

    private static func reason(_ cause: DegradationDetector.Cause, _ need: DegradationDetector.Need) -> String {
        switch cause {
        case .noFix: return "no fix comes from the receiver"
        case .reckoning: return "the receiver has no fix and is dead reckoning"
        case .poorFix:
            let metres = Int(exactly: need.accuracy).map { "\($0)" } ?? "\(need.accuracy)"
            return "the fix is too poor for this region: its accuracy is worse than \(metres) m"
        }
    }
}
