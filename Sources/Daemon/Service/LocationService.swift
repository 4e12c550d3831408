import Access
import Delivery
import LocationModel
import LocationProtocol
import LocationSupport
import Positioning
import Receivers
import Scheduling
import Storage

/// Joins sources, sensors and the store to the sessions. It decides little itself: it holds Core's values, arms their
/// timers and carries out their effects.
package final class LocationService {
    /// A replay at full speed waits while the store has more writes than this, and for this many seconds for a
    /// subscriber that takes nothing.
    private static let congestedBacklog = 256
    private static let stallTimeout = 5.0

    let store: Store
    let background: any WorkQueue
    let access: AccessController
    let applications: ApplicationController
    let names: UserNames
    let lastPlace: LastPlaceKeeper
    let runtime: any Runtime
    private(set) var sessions: [Int: Session] = [:]
    var satellites = Subscriptions<Void>(.satellites)
    var schedule = SourceSchedule()

    private(set) lazy var sources = SourceList(of: self, store: store, makeDriver: machine.makeDriver, on: runtime)
    private(set) lazy var providers = ProviderService(sources: sources, on: runtime)
    private(set) lazy var regions = RegionService(of: self, store: store, on: runtime)
    private(set) lazy var compass = CompassService(of: self, sensor: machine.compassSensor, store: store, on: runtime)
    private(set) lazy var calibrations = CalibrationRunner(compass: compass, on: runtime)
    private(set) lazy var precise = LocationFeed(.exact, sources: sources, lastPlace: lastPlace, on: runtime)
    private(set) lazy var approximate = LocationFeed(.approximate, sources: sources, lastPlace: lastPlace, on: runtime)
    private(set) lazy var headings = HeadingFeed(compass: compass, on: runtime)
    private(set) lazy var statuses = StatusFeed(of: self, on: runtime)
    private(set) lazy var history = HistoryService(
        of: self, in: machine.history.file, worker: machine.history.worker, on: runtime)
    private let visits: JournalFeed
    private let significantChanges: JournalFeed

    private let machine: Machine
    private var sampler = ApproximateSampler()
    private var summary = ""
    private var keepsSourcesOn = false
    private var lingerSeconds = 0.0
    private var lastSessionNumber = 0
    private var isShuttingDown = false
    /// These only have to wake the loop, since the demand is worked out after every callback.
    private lazy var lingerEnd = Timer(on: runtime) {}
    private lazy var providersOverdue = Timer(on: runtime) {}

    /// Call `apply` before anything else.
    package init(store: Store, on machine: Machine) {
        (self.store, self.machine, runtime, background) = (store, machine, machine.runtime, machine.background)
        access = AccessController(daemonUser: machine.daemonUser, store: store, on: runtime)
        applications = ApplicationController(store: store, on: runtime)
        names = UserNames(lookUp: machine.userName, on: runtime)
        lastPlace = LastPlaceKeeper(store: store, on: runtime)
        visits = JournalFeed(.visit, store: store, on: runtime)
        significantChanges = JournalFeed(.significantChange, store: store, on: runtime)
        store.owner = self
    }

    package func apply(_ settings: ServiceSettings) {
        (keepsSourcesOn, lingerSeconds) = (settings.keepsSourcesOn, settings.linger)
        store.journalLimit = settings.journalLimit
        regions.configure(settings.regions)
        compass.configure(mountingAngle: settings.mountingAngle)
        access.configure(settings)
        (sources.localGPSD, sources.ownBridgeMark) = (settings.localGPSD, settings.ownBridgeMark)
        // A change of sources may publish a fix, which must go by the new permissions.
        enforcePermissions()
        sources.configure(settings.sources.isEmpty ? [.auto] : settings.sources)
        providers.followSources()
        reportAccessChange()
    }

    /// Call it after each of the loop's callbacks.
    package func finishCallback() {
        updateDemand()
        store.commitIfDue()
    }

    /// Stores what waits, then calls back.
    package func shutDown(then completion: @escaping () -> Void) {
        isShuttingDown = true
        updateDemand()
        access.storeRequests()
        applications.storeIfChanged()
        lastPlace.finish()
        var open = 2
        func closed() {
            open -= 1
            if open == 0 { completion() }
        }
        store.close(then: closed)
        history.close(then: closed)
    }

    package func permission(of principal: Principal) -> Permission { access.policy.permission(of: principal) }

    package var decidedUnits: Set<String> { access.policy.decidedUnits }

    /// Give the session its subscriber next.
    package func connect(_ principal: Principal) -> Session {
        lastSessionNumber += 1
        let session = Session(principal, permission: permission(of: principal), number: lastSessionNumber)
        sessions[session.number] = session
        if access.note(principal) { regions.apply(access.policy) }
        if !session.permission.isAdministrator {
            session.suspend()
            names.resolve(principal.user, then: session.resume)
        }
        return session
    }

    package func drained(_ session: Session) { for feed in journals { feed.drained(session) } }

    package func disconnect(_ session: Session) {
        (sessions[session.number], session.subscriber) = (nil, nil)
        for topic in Topic.allCases where session.topics.contains(topic) { unsubscribe(session, from: topic) }
        for feed in [precise, approximate] {
            feed.cancelRequests(of: session, with: LocationError(.locationUnknown, "the connection has ended"))
        }
        regions.endTransientRegions(of: session)
        providers.end(session, because: "the connection has ended")
        calibrations.cancel(session, because: "the connection has ended")
    }

    func locationFeed(for session: Session) -> LocationFeed { session.permission.isApproximate ? approximate : precise }

    func journal(of topic: Topic) -> JournalFeed {
        switch topic {
        case .visit: visits
        case .significantChange: significantChanges
        case .alarm: regions.alarms.feed
        default: regions.feed
        }
    }

    func status(for permission: Permission) -> Status {
        var status = Status(
            sources: nil, headingAvailable: false, locationServicesEnabled: permission.isEnabled,
            authorization: permission.authorization)
        status.approximate = permission.isAuthorized && permission.isApproximate ? true : nil
        // When a fix comes and goes would tell of tunnels and garages.
        guard permission.isPrecise else { return status }
        status.sources = sources.statuses
        status.headingAvailable = compass.sensor.isPresent() || compass.hasReceiverHeading
        status.compass = compass.status
        status.history = history.status
        if permission.isEnabled { status.blindness = regions.blindnessReason }
        if status.sources?.contains(where: { $0.state == .tracking }) == true, let location = precise.latest?.location {
            (status.horizontalAccuracy, status.quality) = (location.horizontalAccuracy, location.quality)
        }
        return status
    }

    var demand: Demand {
        var demand = Demand()
        demand.isEnabled = access.policy.records.isEnabled && !isShuttingDown
        demand.keepsSourcesOn = keepsSourcesOn || history.isEnabled
        demand.hasWatchedRegions = regions.hasWatchedRegions
        demand.hasRegionSubscribers = !regions.feed.subscriptions.isEmpty
        let needsReceiver =
            !headings.subscriptions.isEmpty || !satellites.isEmpty || !visits.subscriptions.isEmpty
            || !significantChanges.subscriptions.isEmpty
        demand.hasOtherListeners = needsReceiver || precise.isWanted || approximate.isWanted
        guard !needsReceiver, sources.hasProviders else { return demand }
        demand.desiredAccuracy = min(precise.desiredAccuracy, approximate.desiredAccuracy)
        demand.waitingSince = [precise.waitingSince, approximate.waitingSince].compactMap(\.self).min()
        return demand
    }

    func updateDemand() {
        let demand = sources.hasProviders ? shareWithProviders(demand) : demand
        let wasRunning = schedule.isRunning
        schedule.update(demand, lingerSeconds: lingerSeconds, now: runtime.uptime)
        lingerEnd.follow(schedule.deadline)
        sources.wantsSatellites = !satellites.isEmpty
        regions.setOnDuty(demand.watchesRegions)
        sources.setRunning(schedule.isRunning)
        if wasRunning, !schedule.isRunning { regions.sourcesStopped() }
    }

    /// Returns what is left for the receivers. One that runs is not closed for an answer that may never come.
    private func shareWithProviders(_ demand: Demand) -> Demand {
        let now = runtime.uptime
        sources.providers.distrustsEstimates = demand.watchesRegions
        providers.follow(demand.ofProviders)
        providersOverdue.follow(demand.providersOverdue.flatMap { $0 > now ? $0 : nil })
        return demand.ofReceivers(
            providedAccuracy: sources.providers.accuracyWithoutReceivers(at: now),
            isAwaitingAnswer: sources.providers.isAwaitingAnswer && !schedule.isRunning, now: now)
    }

    func summarize() {
        var states: String { sources.statuses.map { "\($0.source) is \($0.state)" }.joined(separator: ", ") }
        let isEnabled = access.policy.records.isEnabled
        let line =
            isEnabled
            ? store.problem ?? sources.problem ?? history.status?.problem ?? states
            : "location services are switched off"
        guard line != summary else { return }
        summary = line
        machine.showSummary(line)
    }

    /// Whether a replay at full speed would outrun a subscriber, the disk, or a region that is being added.
    var isCongested: Bool {
        let now = runtime.uptime
        return regions.catalog.isChanging || background.isBusy
            || (store.backlog > Self.congestedBacklog && store.problem == nil)
            || sessions.values.contains { session in
                !session.topics.isEmpty && session.permission.isAuthorized
                    && session.backlog.stalledSince.map { now - $0 < Self.stallTimeout } == true
            }
    }

    private var journals: [JournalFeed] { Topic.journaled.map(journal) }
}

/// What the sources and the compass report.
extension LocationService {
    func receive(_ reported: Fix, now: Now) {
        let fix = regions.rated(reported)
        precise.publish(fix)
        if let coarse = sampler.sample(fix) { approximate.publish(coarse) }
        lastPlace.note(fix)
        compass.receive(fix, now: now)
        // Whoever needs a path keeps the receivers running. A report that was held over would lead back along it.
        guard fix.origin == .receiver || (schedule.isRunning && !fix.isHeldOver(at: now.uptime)) else { return }
        regions.process(fix, now: now)
        history.note(fix, now: now)
    }

    func receive(_ inView: [Satellite]) {
        let event = SharedEvent(.satellites(inView))
        for subscription in satellites.all {
            subscription.lastReportedProblem = nil
            subscription.session.send(event)
        }
    }

    func sourcesChanged() {
        guard !isShuttingDown else { return }
        precise.reportProblem()
        approximate.reportProblem()
        regions.reviewBlindness()
        summarize()
        if !satellites.isEmpty, sources.statuses.allSatisfy({ $0.state == .unavailable }) {
            for subscription in satellites.all { subscription.report(.locationUnknown, sources.problem) }
        }
        statuses.publishChanges()
    }

    func compassChanged() {
        headings.reportProblem()
        statuses.publishChanges()
    }
}

extension LocationService: StoreOwner {
    package func announce(_ stored: QueuedEntry, sequence: Int64) {
        regions.alarms.willAnnounce(through: stored.ordinal)
        journal(of: stored.entry.event.topic).announce(stored, sequence: sequence)
        regions.noteAnnounced(stored.entry.event, sequence: sequence)
    }

    package func announce(late: [QueuedEntry]) {
        regions.alarms.willAnnounce(through: store.lastAnnounced)
        for queued in late { regions.noteAnnounced(queued.entry.event, sequence: nil) }
        for feed in journals { feed.advanceAll() }
    }

    package var hasSignificantChangeSubscribers: Bool { !significantChanges.subscriptions.isEmpty }

    package func storeProblemChanged() {
        for feed in journals { feed.reportStoreProblem() }
        summarize()
    }
}
