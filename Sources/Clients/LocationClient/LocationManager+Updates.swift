import LocationModel
import LocationProtocol

extension LocationManager {
    /// Fixes, starting with the daemon's last one if it passes. That one has `cached` and `age`.
    ///
    /// - Parameters:
    ///   - desiredAccuracy: Holds back fixes that are worse.
    ///   - distanceFilter: Holds back a fix that is nearer than this to the last one given.
    ///   - minimumInterval: Holds back a fix that follows the last one given sooner than this.
    public func locationUpdates(
        desiredAccuracy: Accuracy = .best, distanceFilter: Double = 0, minimumInterval: Double = 0
    ) -> Updates<Location> {
        var options = SubscriptionOptions()
        options.desiredAccuracy = desiredAccuracy.meters
        options.distanceFilter = distanceFilter
        options.minimumInterval = minimumInterval
        return updates(.location, options) { try $0.decode(Location.self) }
    }

    /// Headings that differ from the last one given by at least `headingFilter` degrees.
    public func headingUpdates(headingFilter: Double = 1) -> Updates<Heading> {
        var options = SubscriptionOptions()
        options.headingFilter = headingFilter
        return updates(.heading, options) { try $0.decode(Heading.self) }
    }

    /// Entries, exits and stays, with `blind`, `resumed`, `degraded` and `restored` among the notices.
    ///
    /// After a lost connection it goes on from its place in the daemon's journal.
    ///
    /// - Parameters:
    ///   - since: The `sequence` of the last event that was dealt with; later ones come first. If nil, from now on.
    ///   - temporaryRegions: Regions that exist only for this subscription and are never stored. They are added
    ///     again with each connection and start as `unknown`, so a crossing in between is not seen.
    public func regionUpdates(since: Int64? = nil, temporaryRegions: [Region] = []) -> Updates<RegionEvent> {
        regionUpdates(SubscriptionOptions(since: since), temporaryRegions: temporaryRegions)
    }

    /// The same for only the regions with these identifiers, of which there may be 1,000. `blind` and `resumed` always
    /// come.
    public func regionUpdates(identifiers: Set<String>, since: Int64? = nil, temporaryRegions: [Region] = [])
        -> Updates<RegionEvent>
    {
        var options = SubscriptionOptions(since: since)
        options.identifiers = identifiers
        return regionUpdates(options, temporaryRegions: temporaryRegions)
    }

    private func regionUpdates(_ options: SubscriptionOptions, temporaryRegions: [Region]) -> Updates<RegionEvent> {
        let regions = temporaryRegions.map { region in
            var region = region
            region.persistent = false
            return region
        }
        return updates(.region, options, regions: regions) { try $0.regionEvent() }
    }

    /// Moves of 500 m or more. They are journaled, and `since` works as for regions.
    public func significantChangeUpdates(since: Int64? = nil) -> Updates<SignificantChange> {
        updates(.significantChange, SubscriptionOptions(since: since)) { try $0.decode(SignificantChange.self) }
    }

    /// Arrivals and departures. They are journaled, and `since` works as for regions.
    public func visitUpdates(since: Int64? = nil) -> Updates<Visit> {
        updates(.visit, SubscriptionOptions(since: since)) { try $0.visit() }
    }

    /// Alarms as they are raised, acknowledged and cleared. Without `since`, those that stand raised come first.
    public func alarmUpdates(since: Int64? = nil) -> Updates<AlarmEvent> {
        updates(.alarm, SubscriptionOptions(since: since)) { try $0.alarmEvent() }
    }

    /// How each fix lies to one region, and a last value when that goes blind.
    public func proximityUpdates(_ identifier: String) -> Updates<Proximity> {
        var options = SubscriptionOptions()
        options.identifier = identifier
        return updates(.proximity, options) { try $0.decode(Proximity.self) }
    }

    /// The satellites in view.
    public func satelliteUpdates() -> Updates<[Satellite]> {
        updates(.satellites, SubscriptionOptions()) { try $0.satellites() }
    }

    /// The status on each change and, if there is an `interval`, that often as well.
    public func statusUpdates(interval: Double? = nil) -> Updates<Status> {
        var options = SubscriptionOptions()
        options.interval = interval
        return updates(.status, options) { try $0.decode(Status.self) }
    }

    /// Several topics on one connection, in the daemon's order and words. No topics means the usual ones.
    package func messages(_ topics: [Topic], options: SubscriptionOptions, from place: JournalPlace? = nil)
        -> Updates<Message>
    {
        let plan = SubscriptionPlan(topics: topics.isEmpty ? [nil] : topics, options: options, from: place)
        return Updates(endpoint: endpoint, plan: plan) { $0 }
    }

    private func updates<Value>(
        _ topic: Topic, _ options: SubscriptionOptions, regions: [Region] = [],
        read: @escaping @Sendable (Message) throws -> Value?
    ) -> Updates<Value> {
        let plan = SubscriptionPlan(topics: [topic], options: options, temporaryRegions: regions)
        return Updates(endpoint: endpoint, plan: plan) { $0.type == topic.rawValue ? try read($0) : nil }
    }
}

extension SubscriptionOptions {
    fileprivate init(since: Int64?) {
        self.init()
        self.since = since
    }
}
