import EventLoop
import Geofencing
import LocationModel
import LocationProtocol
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
    let locations = LocationFeed()
    let locationRequests: LocationRequests
    let compass: CompassService
    let headings: HeadingFeed
    let calibrations: CalibrationDesk
    let statuses: StatusFeed
    let journals: [Topic: JournalFeed]
    var satellites = Subscribers<Void>(.satellites)

    private let loop: EventLoop
    private var settings = ServerSettings()
    private var waitingForCommit: [() -> Void] = []
    private var hasSettled = false
    private lazy var linger = Timer(on: loop) { [unowned self] in sources.setRunning(false) }

    var parser: Worker { switchboard.parser }

    package init(listener: Listener, store: Store, on loop: EventLoop) throws(Failure) {
        self.loop = loop
        self.store = store
        sources = SourceList(context: ReceiverContext(loop: loop))
        switchboard = try Switchboard(on: loop)
        regions = RegionBook(store: store, account: switchboard.account)
        lookout = Lookout(store: store, regions: regions, on: loop)
        locationRequests = LocationRequests(on: loop)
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
        updateDemand()
    }

    /// Stores and sends what waits, then calls back.
    package func shutDown(then completion: @escaping () -> Void) {
        sources.listener = nil
        lookout.isOnDuty = false
        sources.setRunning(false)
        store.close(then: completion)
    }

    func status(for connection: Connection) -> Status {
        var status = Status(
            sources: sources.statuses, headingAvailable: compass.magnetometer.isPresent() || compass.hasReceiverHeading,
            locationServicesEnabled: true, authorization: .authorizedAlways)
        status.compass = compass.status
        return status
    }

    func afterNextCommit(_ work: @escaping () -> Void) { waitingForCommit.append(work) }

    func updateDemand() {
        guard sources.listener != nil else { return }
        sources.context.wantsSatellites = !satellites.isEmpty
        lookout.isOnDuty = !regions.monitor.isEmpty || journals[.region]?.subscribers.isEmpty == false
        let isNeeded =
            settings.keepsSourcesOn || lookout.isOnDuty || !locations.subscribers.isEmpty || !locationRequests.isEmpty
            || !headings.subscribers.isEmpty || !satellites.isEmpty
            || journals.values.contains { !$0.subscribers.isEmpty }
        if isNeeded {
            linger.cancel()
            sources.setRunning(true)
        } else if sources.isRunning, linger.deadline == nil {
            linger.start(after: settings.linger)
        }
    }

    func prolongLinger() {
        linger.deadline = nil
        updateDemand()
    }

    private func connectParts() {
        switchboard.delegate = self
        sources.listener = self
        sources.context.knownBauds = store.value("bauds") ?? [:]
        sources.context.baudFound = { [unowned self] in store.set("bauds", to: sources.context.knownBauds) }
        sources.context.isCongested = { [unowned self] in isCongested }
        store.announce = { [unowned self] entry, sequence in
            lookout.noteAnnounced(entry, sequence: sequence)
            journals[entry.topic]?.announce(entry, sequence: sequence)
        }
        store.problemChanged = { [unowned self] in for feed in journals.values { feed.explainStore() } }
        regions.onSettled = { [unowned self] in hasSettled = true }
        lookout.sourceProblem = { [unowned self] in sources.problem }
        locationRequests.problem = { [unowned self] in sources.problem }
        locationRequests.onEmpty = { [unowned self] in updateDemand() }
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
    package func receive(_ fix: Fix) {
        locations.publish(fix)
        locationRequests.offer(fix.location)
        compass.receive(fix)
        lookout.process(fix)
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
        locations.explain(sources.problem)
        if !satellites.isEmpty, sources.statuses.allSatisfy({ $0.state == .unavailable }) {
            for subscription in satellites.all { subscription.complain(.locationUnknown, sources.problem) }
        }
        statuses.publishChanges()
    }
}
