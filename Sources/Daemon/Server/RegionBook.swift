import EventLoop
import Geofencing
import LocationModel
import LocationProtocol
import LocationSupport
import Storage

/// Who has which regions. A stored region takes effect once it is on disk, so a failed write leaves nothing to undo.
final class RegionBook {
    enum Keeper {
        case stored(row: Int64, Owner)
        case connection(Connection)
    }

    private struct Name: Hashable {
        let owner: Owner
        let identifier: String
    }

    var monitor = RegionMonitor()
    /// By the monitor's slots.
    private(set) var keepers: [Keeper?] = []
    var account: (UInt32) -> Account
    /// A change has reached the disk, or failed to.
    var onSettled: () -> Void = {}
    private let loop: EventLoop
    private let store: Store
    private var stored: [Owner: SortedSlotMap] = [:]
    private var transient: [ObjectIdentifier: SortedSlotMap] = [:]
    private var changing: Set<Name> = []
    private var lastRow: Int64 = 0
    /// Transient regions that have ended. All at once, 200,000 would hold up a fix.
    private var abandoned: [(shelf: SortedSlotMap, account: Account)] = []
    private lazy var sweeper = Timer(on: loop) { [unowned self] in sweep() }

    init(store: Store, account: @escaping (UInt32) -> Account, on loop: EventLoop) {
        self.loop = loop
        self.store = store
        self.account = account
        monitor.reserve(store.loadedRegionCount)
        store.takeRegions { record in
            lastRow = max(lastRow, record.row)
            do {
                insert(record, boundary: try Boundary(record.region.shape))
                record.owner.user.map(account)?.count(record.region, sign: 1)
            } catch {
                Log.error(
                    "the stored region \(record.region.identifier.quoted) is not watched, since its polygon is not valid; add it again"
                )
            }
        }
    }

    func hasRegions(watching isWatched: (Owner) -> Bool) -> Bool {
        transient.values.contains { !$0.isEmpty } || stored.contains { !$0.value.isEmpty && isWatched($0.key) }
    }

    var isChanging: Bool { !changing.isEmpty }

    func isChanging(_ identifier: String, for connection: Connection) -> Bool {
        changing.contains(Name(owner: connection.account.owner, identifier: identifier))
    }

    func add(
        _ region: Region, boundary: Boundary, for connection: Connection,
        then answer: @escaping (LocationError?) -> Void
    ) throws(LocationError) {
        let (account, key) = (connection.account, ObjectIdentifier(connection))
        guard stored[.everyone]?[region.identifier] == nil || stored[account.owner]?[region.identifier] != nil else {
            throw .invalid(
                "\"identifier\" \(region.identifier.quoted) names a region of the configuration; choose another")
        }
        let slot = region.persistent ? stored[account.owner]?[region.identifier] : transient[key]?[region.identifier]
        let old = slot.flatMap { monitor[$0] }
        try account.checkRoom(for: region, replacing: old)
        account.count(region, sign: 1)
        if let old { account.count(old, sign: -1) }
        guard region.persistent else {
            if let slot, old?.shape == region.shape {
                monitor.update(slot, to: region)
            } else {
                if let slot { unwatch(slot) }
                let added = watch(region, boundary: boundary, for: .connection(connection))
                transient[key, default: SortedSlotMap()].put(added, as: region.identifier)
            }
            return answer(nil)
        }
        put(region, boundary: boundary, owner: account.owner) { [self] failure in
            if failure != nil {
                account.count(region, sign: -1)
                if let old { account.count(old, sign: 1) }
            } else if let shadowing = transient[key]?.remove(region.identifier) {
                discard(shadowing, from: account)
            }
            answer(failure.map { LocationError(.regionMonitoringFailure, "the region was not added: \($0)") })
        }
    }

    func remove(_ identifier: String, for connection: Connection, then answer: @escaping (LocationError?) -> Void)
        throws(LocationError)
    {
        let account = connection.account
        if let slot = transient[ObjectIdentifier(connection)]?.remove(identifier) {
            discard(slot, from: account)
            return answer(nil)
        }
        guard let slot = stored[account.owner]?[identifier], case .stored(let row, _) = keepers[slot] else {
            guard stored[.everyone]?[identifier] != nil else { throw Self.notFound(identifier) }
            throw LocationError(
                .denied, "\(identifier.quoted) is a region of the configuration; remove it from locationd.conf")
        }
        change(Name(owner: account.owner, identifier: identifier), by: .deleteRegion(row: row)) { [self] failure in
            if failure == nil {
                stored[account.owner]?.remove(identifier)
                discard(slot, from: account)
            }
            answer(failure.map { LocationError(.regionMonitoringFailure, "the region was not removed: \($0)") })
        }
    }

    func removeTransientRegions(of connection: Connection) {
        guard let shelf = transient.removeValue(forKey: ObjectIdentifier(connection)) else { return }
        abandoned.append((shelf, connection.account))
        sweep()
    }

    /// Makes the configuration's regions these. They are watched even if the disk cannot keep their state.
    func configure(_ regions: [(Region, Boundary)]) {
        let wanted = Set(regions.map(\.0.identifier))
        for (identifier, slot) in (stored[.everyone] ?? SortedSlotMap()).entries where !wanted.contains(identifier) {
            if case .stored(let row, _) = keepers[slot] { store.record(.deleteRegion(row: row)) }
            stored[.everyone]?.remove(identifier)
            unwatch(slot)
        }
        for (region, boundary) in regions {
            guard let record = record(for: region, owner: .everyone) else { continue }
            store.record(.putRegion(record))
            insert(record, boundary: boundary)
        }
    }

    func state(of identifier: String, for connection: Connection) throws(LocationError) -> Region.State {
        guard let slot = shelves(of: connection).lazy.compactMap({ $0[identifier] }).first else {
            throw Self.notFound(identifier)
        }
        return monitor.state(of: slot)
    }

    /// The first `count` slots after `after`, in order of identifier.
    func slots(for connection: Connection, after: String?, count: Int) -> [Int] {
        // The sort is stable, so of two with one identifier the one that hides the other comes first.
        let all = shelves(of: connection).flatMap { $0.first(count, after: after) }
            .sorted { $0.identifier < $1.identifier }
        return all.indices.filter { $0 == 0 || all[$0].identifier != all[$0 - 1].identifier }
            .prefix(count).map { all[$0].slot }
    }

    /// What a connection sees, in the order in which one identifier hides another.
    private func shelves(of connection: Connection) -> [SortedSlotMap] {
        [transient[ObjectIdentifier(connection)], stored[connection.account.owner], stored[.everyone]].compactMap { $0 }
    }

    /// Nil if the same region is there already.
    private func record(for region: Region, owner: Owner) -> StoredRegion? {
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

    private func put(_ region: Region, boundary: Boundary, owner: Owner, then completion: @escaping (Failure?) -> Void)
    {
        guard let record = record(for: region, owner: owner) else { return completion(nil) }
        change(Name(owner: owner, identifier: region.identifier), by: .putRegion(record)) { [self] failure in
            if failure == nil { insert(record, boundary: boundary) }
            completion(failure)
        }
    }

    private func change(_ name: Name, by write: Write, then completion: @escaping (Failure?) -> Void) {
        changing.insert(name)
        store.request(write) { [self] failure in
            changing.remove(name)
            completion(failure)
            onSettled()
        }
    }

    private func insert(_ record: StoredRegion, boundary: Boundary) {
        if let slot = stored[record.owner]?[record.region.identifier] {
            if case .stored(record.row, _) = keepers[slot] { return monitor.update(slot, to: record.region) }
            unwatch(slot)
        }
        let added = watch(
            record.region, boundary: boundary, for: .stored(row: record.row, record.owner), memory: record.memory)
        stored[record.owner, default: SortedSlotMap()].put(added, as: record.region.identifier)
    }

    private func watch(_ region: Region, boundary: Boundary, for keeper: Keeper, memory: RegionMemory? = nil) -> Int {
        let slot = monitor.add(region, boundary: boundary, memory: memory)
        if slot == keepers.count { keepers.append(keeper) } else { keepers[slot] = keeper }
        return slot
    }

    private func unwatch(_ slot: Int) {
        monitor.remove(slot)
        keepers[slot] = nil
    }

    private func sweep() {
        guard case (var shelf, let account)? = abandoned.popLast() else { return }
        for (_, slot) in shelf.removeSome() { discard(slot, from: account) }
        if !shelf.isEmpty { abandoned.append((shelf, account)) }
        if !abandoned.isEmpty { sweeper.start(after: 0) }
    }

    private func discard(_ slot: Int, from account: Account) {
        if let region = monitor[slot] { account.count(region, sign: -1) }
        unwatch(slot)
    }

    private static func notFound(_ identifier: String) -> LocationError {
        LocationError(
            .notFound,
            "this user has no region \(identifier.quoted); listRegions or `locationctl region list` shows them")
    }
}
