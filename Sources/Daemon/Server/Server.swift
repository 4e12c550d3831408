import EventLoop
import Geofencing
import LocationModel
import LocationProtocol
import LocationSupport
import Positioning
import Receivers
import Sensors
import Storage

/// What the configuration says of a running server.
package struct ServerSettings {
    package var sources: [SourceAddress] = []
    package var localGPSD = HostAndPort.localGPSD
    package var keepsSourcesOn = false
    /// Seconds for which sources stay open after the last need, so that the next client finds a warm fix.
    package var linger = 10.0
    package var journalLimit = 100_000
    package var sensors = SensorSettings()
    package var mountingAngle = 0.0
    package var authorizedGroup: UInt32?
    package var restrictedUsers: Set<UInt32> = []
    package var regions: [(Region, Boundary)] = []

    package init() {}
}

/// Joins sources, sensors and storage to the clients, and runs the sources while anything needs them.
package final class Server {
    let store: Store
    let sources: SourceList
    let switchboard: Switchboard
    let regions: RegionBook
    let lookout: Lookout
    let access: AccessDesk
    let precise: LocationOutlet
    let approximate: LocationOutlet
    let compass: CompassService
    let headings: HeadingFeed
    let calibrations: CalibrationDesk
    let statuses: StatusFeed
    let journals: [Topic: JournalFeed]
    var satellites = Subscribers<Void>(.satellites)

    /// Gets one line on how things stand, whenever that changes.
    package var onSummary: (String) -> Void = { _ in }

    private let loop: EventLoop
    private var sampler = ApproximateSampler()
    private var summary = ""
    private var settings = ServerSettings()
    private var waitingForCommit: [() -> Void] = []
    private var hasSettled = false
    private lazy var linger = Timer(on: loop) { [unowned self] in sources.setRunning(false) }

    var parser: Worker { switchboard.parser }

    package init(listener: Listener, store: Store, on loop: EventLoop) throws(Failure) {
        self.loop = loop
        self.store = store
        sources = SourceList(context: SourceContext(loop: loop))
        switchboard = try Switchboard(on: loop)
        regions = RegionBook(store: store, account: switchboard.account, on: loop)
        lookout = Lookout(store: store, regions: regions, on: loop)
        access = AccessDesk(store: store, on: loop)
        precise = LocationOutlet(period: 0, on: loop)
        approximate = LocationOutlet(period: ApproximateSampler.period, on: loop)
        compass = CompassService(store: store, on: loop)
        headings = HeadingFeed(compass: compass, on: loop)
        calibrations = CalibrationDesk(compass: compass, on: loop)
        statuses = StatusFeed(on: loop)
        journals = Dictionary(
            uniqueKeysWithValues: [.region, .visit, .significantChange].map { ($0, JournalFeed($0, store: store)) })
        connectParts()
        try listener.start(on: loop, accept: switchboard.admit)
    }

    package func apply(_ new: ServerSettings) {
        settings = new
        store.journalLimit = new.journalLimit
        sources.context.localGPSD = new.localGPSD
        sources.configure(new.sources.isEmpty ? [.auto] : new.sources)
        regions.configure(new.regions)
        compass.apply(new.sensors, mountingAngle: new.mountingAngle)
        access.configure(group: new.authorizedGroup, restricted: new.restrictedUsers)
        enforcePermissions()
    }

    /// Stores and sends what waits, then calls back.
    package func shutDown(then completion: @escaping () -> Void) {
        sources.listener = nil
        lookout.isOnDuty = false
        sources.setRunning(false)
        access.storeWishes()
        store.close(then: completion)
    }

    func status(for connection: Connection) -> Status {
        let permission = connection.permission
        var status = Status(
            sources: nil, headingAvailable: false, locationServicesEnabled: access.isEnabled,
            authorization: permission.authorization)
        status.approximate = permission.isAuthorized && permission.isApproximate ? true : nil
        // Even when a fix comes and goes tells of tunnels and garages.
        guard permission.isPrecise else { return status }
        status.sources = sources.statuses
        status.headingAvailable = compass.magnetometer.isPresent() || compass.hasReceiverHeading
        status.compass = compass.status
        return status
    }

    func outlet(for connection: Connection) -> LocationOutlet {
        connection.permission.isApproximate ? approximate : precise
    }

    func afterNextCommit(_ work: @escaping () -> Void) { waitingForCommit.append(work) }

    func updateDemand() {
        guard sources.listener != nil else { return }
        sources.context.wantsSatellites = !satellites.isEmpty
        lookout.isOnDuty =
            access.isEnabled
            && (journals[.region]?.subscribers.isEmpty == false || regions.hasRegions(watching: isWatched))
        let isNeeded =
            settings.keepsSourcesOn || lookout.isOnDuty || precise.isWanted || approximate.isWanted
            || !headings.subscribers.isEmpty || !satellites.isEmpty
            || journals.values.contains { !$0.subscribers.isEmpty }
        if isNeeded || !access.isEnabled {
            linger.cancel()
            sources.setRunning(access.isEnabled)
        } else if sources.isRunning, linger.deadline == nil {
            linger.start(after: settings.linger)
        }
    }

    func summarize() {
        var states: String { sources.statuses.map { "\($0.source) is \($0.state)" }.joined(separator: ", ") }
        let line = access.isEnabled ? store.problem ?? sources.problem ?? states : "location services are switched off"
        guard line != summary else { return }
        summary = line
        onSummary(line)
    }

    private func isWatched(_ owner: Owner) -> Bool { owner.user.map(access.policy.watchesStoredRegions) ?? true }

    func prolongLinger() {
        linger.deadline = nil
        updateDemand()
    }

    private func connectParts() {
        switchboard.delegate = self
        sources.listener = self
        sources.context.knownBauds = store.value("bauds") ?? [:]
        sources.context.baudFound = { [unowned self] in store.set("bauds", to: sources.context.knownBauds) }
        sources.context.congestion = { [unowned self] in isCongested }
        store.announce = { [unowned self] entry, sequence in
            lookout.noteAnnounced(entry, sequence: sequence)
            journals[entry.topic]?.announce(entry, sequence: sequence)
        }
        store.problemChanged = { [unowned self] in
            for feed in journals.values { feed.explainStore() }
            summarize()
        }
        regions.onSettled = { [unowned self] in hasSettled = true }
        lookout.sourceProblem = { [unowned self] in sources.problem }
        lookout.isWatched = { [unowned self] in isWatched($0) }
        precise.problem = { [unowned self] in sources.problem }
        approximate.problem = { [unowned self] in
            sources.problem != nil && approximate.recent(maximumAge: 0) == nil
                ? "there has been no fix in this quarter of an hour" : nil
        }
        for outlet in [precise, approximate] { outlet.requests.onEmpty = { [unowned self] in updateDemand() } }
        compass.onChange = { [unowned self] in
            headings.explain()
            statuses.publishChanges()
        }
        statuses.status = { [unowned self] in status(for: $0) }
        loop.afterEachEvent { [unowned self] in
            if hasSettled {
                let waiting = waitingForCommit
                (waitingForCommit, hasSettled) = ([], false)
                for work in waiting { work() }
            }
            switchboard.flush()
            store.commitIfDue()
        }
    }

    /// Whether a replay at full speed would outrun a subscriber, the disk, or a region that is being added.
    private var isCongested: Bool {
        let now = Uptime.now
        return regions.isChanging || parser.isBusy || (store.backlog > 256 && store.problem == nil)
            || switchboard.connections.values.contains {
                !$0.topics.isEmpty && $0.stalledSince.map { now - $0 < 5 } == true
            }
    }
}

extension Server: SourceListener {
    package func receive(_ fix: Fix, now: Now) {
        precise.publish(fix)
        if let coarse = sampler.sample(fix) { approximate.publish(coarse) }
        compass.receive(fix, now: now)
        lookout.process(fix, now: now)
    }

    package func receive(_ heading: ReceiverHeading, now: Now) { compass.receive(heading, now: now) }

    package func receive(_ inView: [Satellite]) {
        guard !satellites.isEmpty else { return }
        let line = Events.satellites(inView)
        for subscription in satellites.all {
            subscription.complaint = nil
            subscription.connection.send(line, as: .perishable(.satellites))
        }
    }

    package func sourcesChanged() {
        precise.explain()
        approximate.explain()
        summarize()
        if !satellites.isEmpty, sources.statuses.allSatisfy({ $0.state == .unavailable }) {
            for subscription in satellites.all { subscription.complain(.locationUnknown, sources.problem) }
        }
        statuses.publishChanges()
    }
}
