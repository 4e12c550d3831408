import LocationModel
import LocationSupport
import Positioning
import Receivers
import Scheduling
import Storage

package typealias DriverFactory = (SourceAddress, any DriverOwner) -> (any Driver)?

/// Runs a driver for each receiver, and passes on what the arbiters make of their reports.
final class SourceList: ReceiverContext {
    /// Tells the list which source its driver speaks for.
    private final class Entry: DriverOwner {
        let address: SourceAddress
        var rank = 0
        var driver: (any Driver)?
        private unowned let list: SourceList

        init(_ address: SourceAddress, list: SourceList) { (self.address, self.list) = (address, list) }

        var context: any ReceiverContext { list }
        func deliver(_ report: ReceiverReport, now: Now) { list.receive(report, from: rank, now: now) }
        func breakPath() { list.arbiter.breakPath(of: rank) }
        func linkChanged() { list.decide { $0.linkChanged(of: rank, now: $1, to: &$2) } }
    }

    var localGPSD = HostAndPort.localGPSD
    var ownBridgeMark: String?
    var wantsSatellites = false
    private unowned let service: LocationService
    private let store: Store
    private let runtime: any Runtime
    private let makeDriver: DriverFactory
    private var entries: [Entry] = []
    private var arbiter = SourceArbiter()
    var providers = ProviderArbiter()
    /// Stored, since each callback asks, and asking `providers` would copy it.
    private(set) var hasProviders = false
    private var addresses: [SourceAddress] = []
    private var outputs: [SourceArbiter.Output] = []
    private lazy var timer = Timer(on: runtime) { [unowned self] in decide { $0.expire(now: $1, to: &$2) } }

    init(of service: LocationService, store: Store, makeDriver: @escaping DriverFactory, on runtime: any Runtime) {
        (self.service, self.store, self.makeDriver, self.runtime) = (service, store, makeDriver, runtime)
    }

    var isCongested: Bool { service.isCongested }

    var knownBauds: [String: Int] {
        get { store[StoredKeys.bauds] ?? [:] }
        set { store[StoredKeys.bauds] = newValue }
    }

    var statuses: [SourceStatus] {
        readLinks()
        let now = runtime.uptime
        return providers.isEmpty ? arbiter.statuses(at: now) : providers.statuses(beside: arbiter, now: now)
    }

    /// Why no fix comes; nil while one does, and while it is too early to say.
    var problem: String? { providers.isEmpty ? arbiter.problem : providers.problem(beside: arbiter) }

    /// A source that stays in the list is not disturbed.
    func configure(_ all: [SourceAddress]) {
        guard all != addresses else { return }
        addresses = all
        providers.configure(all)
        hasProviders = !providers.isEmpty
        let (old, addresses) = (entries, all.filter { !$0.isProvider })
        for entry in old where !addresses.contains(entry.address) { entry.driver?.stop() }
        entries = addresses.map { address in old.first { $0.address == address } ?? Entry(address, list: self) }
        for (rank, entry) in entries.enumerated() { entry.rank = rank }
        let added = entries.filter { $0.driver == nil }
        for entry in added { entry.driver = makeDriver(entry.address, entry) }
        arbiter.configure(addresses, now: runtime.uptime, to: &outputs)
        if arbiter.isRunning { for entry in added { entry.driver?.start() } }
        decide { _, _, _ in }
    }

    /// Returns why they do not all reach every receiver that takes them.
    func write(corrections frames: [[UInt8]]) -> String? {
        let drivers = entries.filter(\.address.takesCorrections).compactMap { $0.driver as? any CorrectableDriver }
        guard !drivers.isEmpty else {
            return "no source takes corrections; write `source = serial:PATH?corrections` in locationd.conf, and reload"
        }
        return drivers.compactMap { $0.write(corrections: frames) }.first
    }

    func changeProviders(_ change: (inout ProviderArbiter, Uptime) -> Void) {
        guard hasProviders else { return }
        decide { _, now, _ in change(&providers, now) }
    }

    func setRunning(_ shouldRun: Bool) {
        guard shouldRun != arbiter.isRunning else { return }
        arbiter.setRunning(shouldRun, now: runtime.uptime, to: &outputs)
        for entry in entries { if shouldRun { entry.driver?.start() } else { entry.driver?.stop() } }
        decide { _, _, _ in }
    }

    private func receive(_ report: ReceiverReport, from rank: Int, now: Now) {
        arbiter.receive(report, from: rank, now: now, to: &outputs)
        act(now: now)
    }

    private func decide(_ change: (inout SourceArbiter, Uptime, inout [SourceArbiter.Output]) -> Void) {
        let now = runtime.now
        readLinks()
        change(&arbiter, now.uptime, &outputs)
        act(now: now)
    }

    private func readLinks() {
        for entry in entries { arbiter.note(entry.driver?.link ?? Link(), of: entry.rank) }
    }

    /// Nothing that the service does here starts or stops a source, so `outputs` stays as it is.
    private func act(now: Now) {
        if hasProviders {
            providers.weigh(against: arbiter, now: now.uptime, in: &outputs)
            timer.follow([arbiter.deadline, providers.deadline].compactMap(\.self).min())
        } else {
            timer.follow(arbiter.deadline)
        }
        for output in outputs {
            switch output {
            case .fix(let fix): service.receive(fix, now: now)
            case .heading(let heading): service.compass.receive(heading, now: now)
            case .satellites(let satellites): service.receive(satellites)
            case .changed: service.sourcesChanged()
            case .switched(let message): runtime.log(.info, message)
            case .problem(let message): runtime.log(.warning, message)
            }
        }
        outputs.removeAll(keepingCapacity: true)
    }
}
