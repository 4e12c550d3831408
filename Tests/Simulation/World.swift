import Access
import Positioning
import Service
import Storage

/// One machine through one run: its disk, receivers and clients, and the process that is the daemon for now.
final class World {
    struct RegionRecord {
        /// Nil for the configuration's.
        let user: UInt32?
        /// Nil unless it ends with that connection.
        let client: String?
        let mooring: Double
        let dwellTime: Double?
        let added: Double
        /// Nil while a change is on its way, and after a kill has cut one short.
        var isPresent: Bool?
    }

    static let sourceNames = ["tcp://a:1", "tcp://b:1", "tcp://c:1"]
    /// More turns than this after one callback are an endless loop.
    private static let mostTurns = 1000

    let timeline = Timeline()
    let dice: Dice
    let disk: Disk
    let hasShortJournal: Bool
    private(set) lazy var journal = Journal(of: self)
    var boat = Boat()
    var conditions: [String: Receiver.Condition] = [:]
    var regions: [String: RegionRecord] = [:]
    var settings = ServiceSettings()
    var permissions = Permissions()
    /// The decisions on the disk, and those that root last sent there.
    var storedDecisions = Permissions.Decisions()
    var sentDecisions = Permissions.Decisions()
    var newestSequenceHeard: Int64 = 0
    var lastTrouble = -Double.infinity
    var lastPossibleNeed = -Double.infinity
    var lastCheck = (time: 0.0, permissions: Permissions(), wasNeedPossible: false)
    var isStopping = false
    var isChangingAccess = false
    private(set) var receivers: [String: Receiver] = [:]
    private(set) var clients: [Client] = []
    private(set) var process: (runtime: VirtualRuntime, service: LocationService)?
    private var connections = 0

    init(seed: Int) throws {
        dice = Dice(seed: seed)
        disk = try Disk(on: timeline, dice: dice)
        hasShortJournal = dice.chance(0.15)
        if hasShortJournal { settings.journalLimit = 3 }
        settings.linger = dice.pick(0, 3, 10)
        disk.onCommit = { [unowned self] in noteCommit(of: $0, sequences: $1) }
    }

    /// Runs `work` as a callback of the daemon's loop, or by itself if there is none.
    func call(_ work: () -> Void) { if let process { process.runtime.call(work) } else { work() } }

    func start() throws {
        timeline.note("the daemon starts")
        if dice.chance(0.3) {
            timeline.require(try disk.refusesDamage(), "damage: an unreadable value counts as absent")
        }
        let runtime = VirtualRuntime(on: timeline)
        runtime.pace = disk.duration
        let store = try Store(disk, holding: disk.load(), on: runtime)
        runtime.pace = { [dice] _ in dice.chance(0.2) ? dice.between(0.3, 2) : 0.005 }
        let machine = Machine(on: runtime) { [unowned self, unowned runtime] address, owner in
            let receiver = Receiver(address.name, owner: owner, in: self, on: runtime)
            receivers[address.name] = receiver
            return receiver
        }
        let service = LocationService(store: store, on: machine)
        runtime.afterEachCallback = { [unowned self, unowned service] in serveClients(of: service) }
        process = (runtime, service)
        journal.noteStart()
        (permissions.decisions, permissions.knownMembers) = (storedDecisions, [])
        (lastPossibleNeed, isStopping) = (-.infinity, false)
        call { service.apply(settings) }
    }

    /// Ends the process at once, with whatever it has not stored.
    func kill() {
        process?.runtime.isAlive = false
        for client in clients { client.session.subscriber = nil }
        (process, clients, receivers, isChangingAccess) = (nil, [], [:], false)
    }

    func connect(_ principal: Principal) -> Client? {
        guard let service = process?.service else { return nil }
        connections += 1
        let name = "c\(connections)/\(principal.user)"
        let client = Client(name, principal, session: service.connect(principal), in: self)
        clients.append(client)
        noteMembers()
        return client
    }

    func disconnect(_ client: Client) {
        timeline.note("\(client.name) leaves")
        clients.removeAll { $0 === client }
        process?.service.disconnect(client.session)
    }

    /// Call it just before the service hears of the change.
    func changePermissions(_ change: (inout Permissions) -> Void) {
        let old = clients.map(\.grant)
        change(&permissions)
        noteMembers()
        for (client, grant) in zip(clients, old) { client.noteChange(from: grant) }
    }

    func makeRegion(user: UInt32?, client: String? = nil) -> (identifier: String, RegionRecord) {
        let identifier = "r\(regions.count + 1)"
        let record = RegionRecord(
            user: user, client: client, mooring: dice.any(of: Boat.moorings) ?? 0, dwellTime: dice.pick(nil, 8, 25),
            added: timeline.now)
        regions[identifier] = record
        return (identifier, record)
    }

    func storedRegions(of user: UInt32) -> [String] {
        regions.filter { $1.user == user && $1.isPresent == true }.keys.sorted()
    }

    private func noteMembers() {
        permissions.knownMembers.formUnion(clients.map(\.principal.user).filter(permissions.isMember))
    }

    private func serveClients(of service: LocationService) {
        for _ in 0..<Self.mostTurns {
            let isBusy = clients.reduce(false) { $1.serve(service) || $0 }
            service.finishCallback()
            if !isBusy { return }
        }
        timeline.require(false, "progress: the service and a client keep each other busy for ever")
    }

    private func noteCommit(of writes: [Write], sequences: [Int64]?) {
        var unused = sequences?[...]
        for write in writes {
            if case .setValue("access", _) = write, sequences != nil { storedDecisions = sentDecisions }
            guard case .append(let entry) = write else { continue }
            let isNew = !journal.waiting.contains(entry)
            if isNew { for reading in clients.flatMap(\.readings) { reading.offer(entry) } }
            if let sequence = unused?.popFirst() {
                journal.add(entry, sequence: sequence)
            } else if isNew {
                journal.waiting.append(entry)
            }
        }
    }
}
