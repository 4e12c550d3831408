import Access
import Geofencing
import LocationModel
import LocationProtocol
import LocationSupport

/// Who has which regions. A stored region takes effect once it is on disk, so a failed write leaves nothing to undo.
@usableFromInline
package struct RegionCatalog {
    /// One connection.
    package struct Client: Sendable, Hashable {
        package let session: Int
        package let user: UInt32

        package init(session: Int, user: UInt32) { (self.session, self.user) = (session, user) }

        var owner: Owner { Owner(user: user) }
    }

    /// A change that waits for its write. Hand it to `settle` whether that succeeds or fails.
    package struct PendingChange {
        package let write: RegionWrite
        fileprivate let client: Client
        fileprivate let identifier: String
        fileprivate var boundary: Boundary?
        /// Charged ahead, so that changes on their way cannot pass a limit together.
        fileprivate var charged = Quotas.Usage.zero
    }

    enum Keeper {
        case stored(row: Int64, Owner)
        case session(Int)

        var holder: RegionKey.Holder {
            switch self {
            case .stored(_, let owner): .owner(owner)
            case .session(let session): .session(session)
            }
        }
    }

    var monitor = RegionMonitor()
    /// By the monitor's slots.
    private(set) var keepers: [Keeper?] = []
    /// Neither holds an empty map.
    private(set) var stored: [Owner: SortedSlotMap] = [:]
    private(set) var transient: [Int: SortedSlotMap] = [:]
    private var changing: [UInt32: Set<String>] = [:]
    private var quotas = Quotas()
    private var lastRow: Int64 = 0
    /// Transient regions that have ended. Removing 200,000 at once would hold up a fix.
    private var abandoned: [(slots: SortedSlotMap, user: UInt32)] = []
    /// Regions that were changed or removed, and new ones that can be degraded.
    private var changedKeys: [RegionKey] = []

    package init(capacity: Int = 0) { monitor.reserve(capacity) }

    package mutating func restore(_ record: StoredRegion, boundary: Boundary) {
        lastRow = max(lastRow, record.row)
        insert(record, boundary: boundary)
        if let user = record.owner.user { quotas.charge(Self.usage(of: boundary), to: user) }
    }

    package var isChanging: Bool { !changing.isEmpty }

    package func pendingChanges(of user: UInt32) -> Int { changing[user]?.count ?? 0 }

    /// No other change to the region may start while this is true.
    package func isChanging(_ identifier: String, of user: UInt32) -> Bool {
        changing[user]?.contains(identifier) ?? false
    }

    /// Nil if there is nothing to write, and so it is done.
    package mutating func add(_ region: Region, boundary: Boundary, for client: Client) throws(LocationError)
        -> PendingChange?
    {
        let (identifier, own) = (region.identifier, stored[client.owner]?[region.identifier])
        guard stored[.everyone]?[identifier] == nil || own != nil else {
            throw .invalid("\"identifier\" \(identifier.quoted) names a region of the configuration; choose another")
        }
        let old = region.persistent ? own : transient[client.session]?[identifier]
        let growth = Self.usage(of: boundary) - (old.map(usage(of:)) ?? .zero)
        try quotas.checkRoom(for: growth, of: client.user)
        quotas.charge(growth, to: client.user)
        guard region.persistent else {
            if let old, monitor[old]?.shape == region.shape {
                update(old, to: region)
            } else {
                let added = watch(region, boundary: boundary, for: .session(client.session), replacing: old)
                transient[client.session, default: SortedSlotMap()].put(added, as: identifier)
            }
            return nil
        }
        guard let record = record(for: region, owner: client.owner) else {
            removeTransient(identifier, of: client)
            return nil
        }
        return begin(
            PendingChange(
                write: .put(record), client: client, identifier: identifier, boundary: boundary, charged: growth))
    }

    /// Nil if there is nothing to write, and so it is done.
    package mutating func remove(_ identifier: String, for client: Client) throws(LocationError) -> PendingChange? {
        if removeTransient(identifier, of: client) { return nil }
        guard let slot = stored[client.owner]?[identifier], case .stored(let row, _) = keepers[slot] else {
            guard stored[.everyone]?[identifier] != nil else { throw Self.notFound(identifier) }
            throw LocationError(
                .denied, "\(identifier.quoted) is a region of the configuration; remove it from locationd.conf")
        }
        return begin(PendingChange(write: .delete(row: row), client: client, identifier: identifier))
    }

    mutating func settle(_ change: PendingChange, isStored: Bool) {
        let client = change.client
        changing[client.user]?.remove(change.identifier)
        if changing[client.user]?.isEmpty == true { changing[client.user] = nil }
        guard isStored else { return quotas.refund(change.charged, to: client.user) }
        if case .put(let record) = change.write, let boundary = change.boundary {
            insert(record, boundary: boundary)
            removeTransient(change.identifier, of: client)
        } else if let slot = stored.remove(change.identifier, from: client.owner) {
            discard(slot, of: client.user)
        }
    }

    /// They give no more events, but hold their memory until `sweep` has reached them.
    package mutating func endTransientRegions(of client: Client) {
        if let slots = transient.removeValue(forKey: client.session) { abandoned.append((slots, client.user)) }
    }

    package var needsSweep: Bool { !abandoned.isEmpty }

    /// Removes a few of the regions that have ended.
    package mutating func sweep() {
        guard case (var slots, let user)? = abandoned.popLast() else { return }
        for (_, slot) in slots.removeSome() { discard(slot, of: user) }
        if !slots.isEmpty { abandoned.append((slots, user)) }
    }

    /// Makes the configuration's regions these, at once: they are watched even if the disk cannot keep their state.
    package mutating func configure(_ regions: [(Region, Boundary)]) -> [RegionWrite] {
        var writes: [RegionWrite] = []
        let wanted = Set(regions.map(\.0.identifier))
        for (identifier, slot) in (stored[.everyone] ?? SortedSlotMap()).entries where !wanted.contains(identifier) {
            if case .stored(let row, _) = keepers[slot] { writes.append(.delete(row: row)) }
            _ = stored.remove(identifier, from: .everyone)
            unwatch(slot)
        }
        for (region, boundary) in regions {
            guard let record = record(for: region, owner: .everyone) else { continue }
            writes.append(.put(record))
            insert(record, boundary: boundary)
        }
        return writes
    }

    /// The region that this identifier means to the client.
    package func slot(of identifier: String, for client: Client) throws(LocationError) -> Int {
        guard let slot = maps(seenBy: client).lazy.compactMap({ $0[identifier] }).first else {
            throw Self.notFound(identifier)
        }
        return slot
    }

    /// The first `count` regions after `after`, in order of identifier.
    package func list(for client: Client, after: String?, count: Int) -> [ListedRegion] {
        // The sort is stable, so of two with one identifier the one that hides the other comes first.
        let all = maps(seenBy: client).flatMap { $0.first(count, after: after) }.sorted {
            $0.identifier < $1.identifier
        }
        return all.indices.filter { $0 == 0 || all[$0].identifier != all[$0 - 1].identifier }.prefix(count)
            .compactMap { index in
                let slot = all[index].slot
                let isConfigured = if case .stored(_, .everyone) = keepers[slot] { true } else { false }
                return monitor[slot].map {
                    ListedRegion(region: $0, state: monitor.state(of: slot), isConfigured: isConfigured)
                }
            }
    }

    @usableFromInline package var hasChangedKeys: Bool { !changedKeys.isEmpty }

    /// What `DegradationReporter` and `AlarmKeeper` must look at again.
    package mutating func takeChangedKeys() -> [RegionKey] {
        defer { changedKeys = [] }
        return changedKeys
    }

    package func key(of slot: Int) -> RegionKey? {
        guard let region = monitor[slot], let keeper = keepers[slot] else { return nil }
        return RegionKey(region.identifier, of: keeper.holder)
    }

    package func region(_ key: RegionKey) -> Region? { slot(of: key).flatMap { monitor[$0] } }

    package func confirmedState(of key: RegionKey) -> Region.State {
        slot(of: key).map(monitor.confirmedState) ?? .unknown
    }

    private func slot(of key: RegionKey) -> Int? {
        let slots =
            switch key.holder {
            case .owner(let owner): stored[owner]
            case .session(let session): transient[session]
            }
        return slots?[key.identifier]
    }

    /// In the order in which one identifier hides another.
    private func maps(seenBy client: Client) -> [SortedSlotMap] {
        [transient[client.session], stored[client.owner], stored[.everyone]].compactMap { $0 }
    }

    private mutating func begin(_ change: PendingChange) -> PendingChange {
        changing[change.client.user, default: []].insert(change.identifier)
        return change
    }

    /// Nil if the same region is there already.
    private mutating func record(for region: Region, owner: Owner) -> StoredRegion? {
        let slot = stored[owner]?[region.identifier]
        let old = slot.flatMap { monitor[$0] }
        guard old != region else { return nil }
        // Two spellings of one accented name are one identifier here, but two to the database.
        var region = region
        region.identifier = old?.identifier ?? region.identifier
        if let slot, case .stored(let row, _) = keepers[slot], old?.shape == region.shape {
            return StoredRegion(row: row, owner: owner, region: region)
        }
        lastRow += 1
        return StoredRegion(row: lastRow, owner: owner, region: region)
    }

    private mutating func insert(_ record: StoredRegion, boundary: Boundary) {
        let old = stored[record.owner]?[record.region.identifier]
        if let old, case .stored(record.row, _) = keepers[old] { return update(old, to: record.region) }
        let added = watch(
            record.region, boundary: boundary, for: .stored(row: record.row, record.owner), memory: record.memory,
            replacing: old)
        stored[record.owner, default: SortedSlotMap()].put(added, as: record.region.identifier)
    }

    /// Whether there was one.
    @discardableResult
    private mutating func removeTransient(_ identifier: String, of client: Client) -> Bool {
        guard let slot = transient.remove(identifier, from: client.session) else { return false }
        discard(slot, of: client.user)
        return true
    }

    private mutating func watch(
        _ region: Region, boundary: Boundary, for keeper: Keeper, memory: RegionMemory? = nil, replacing old: Int?
    )
        -> Int
    {
        let exit = old.flatMap { monitor.unconfirmedExit(of: $0) }
        if let old { unwatch(old) }
        let slot = monitor.add(region, boundary: boundary, memory: memory, unconfirmedExit: exit)
        if slot == keepers.count { keepers.append(keeper) } else { keepers[slot] = keeper }
        if region.asksForDegradation { noteChange(of: slot) }
        return slot
    }

    private mutating func update(_ slot: Int, to region: Region) {
        monitor.update(slot, to: region)
        noteChange(of: slot)
    }

    private mutating func noteChange(of slot: Int) { if let key = key(of: slot) { changedKeys.append(key) } }

    private mutating func unwatch(_ slot: Int) {
        noteChange(of: slot)
        monitor.remove(slot)
        keepers[slot] = nil
    }

    private mutating func discard(_ slot: Int, of user: UInt32) {
        quotas.refund(usage(of: slot), to: user)
        unwatch(slot)
    }

    private func usage(of slot: Int) -> Quotas.Usage { monitor.boundary(of: slot).map(Self.usage) ?? .zero }

    private static func usage(of boundary: Boundary) -> Quotas.Usage {
        Quotas.Usage(regions: 1, vertices: boundary.vertexCount)
    }

    private static func notFound(_ identifier: String) -> LocationError {
        LocationError(
            .notFound,
            "this user has no region \(identifier.quoted); listRegions or `locationctl region list` shows them")
    }
}

extension Dictionary where Value == SortedSlotMap {
    /// Returns the slot, and leaves no empty map behind.
    fileprivate mutating func remove(_ identifier: String, from key: Key) -> Int? {
        defer { if self[key]?.isEmpty == true { self[key] = nil } }
        return self[key]?.remove(identifier)
    }
}
