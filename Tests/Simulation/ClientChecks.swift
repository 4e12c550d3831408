import LocationModel
import LocationProtocol
import Positioning

/// The rules for what a client is sent.
extension Client {
    /// Seconds by which one of a receiver's fixes follows the last, at most.
    private static let fixPeriod = 1.01

    func check(_ event: Event) {
        switch event {
        case .location(let location):
            requireAllowed(.location)
            checkResolution(of: location)
            if location.cached != true, let source = location.source { checkSuccession(to: source) }
        case .heading: requireAllowed(.heading)
        case .satellites: requireAllowed(.satellites)
        case .proximity: requireAllowed(.proximity)
        case .status(let status):
            requireAllowed(.status)
            check(status)
            lastStatus = status
        case .journal(let event, let stamp): check(event, stamp)
        case .stored(let line, let sequence):
            guard let event = world.journal[sequence]?.event, event.line(.unmarked) == line else {
                return timeline.require(false, "storage: event \(sequence) was read back changed")
            }
            timeline.count("events read from the disk")
            check(event, .sequence(sequence))
        case .skipped(let topic, _): reading(topic)?.noteSkipped()
        case .error(let error, let topic):
            guard error.code == .denied else { return }
            timeline.note("\(name) loses \(topic)")
            timeline.count("subscriptions revoked")
            timeline.require(!world.permissions.allows(topic, to: principal.user), "denial: \(name) lost \(topic)")
            end(topic)
        case .calibration, .demand: timeline.require(false, "privacy: \(name) was told of a calibration or a demand")
        }
    }

    func check(_ status: Status) {
        timeline.require(status.sources == nil || grant.isExact, "privacy: \(name) was told of the sources")
    }

    func checkResolution(of location: Location) {
        let isCoarse = location.horizontalAccuracy == 3000 && location.speed == nil && location.source == nil
        timeline.require(grant.isExact || isCoarse, "privacy: \(name) got an exact location")
    }

    /// A source that is followed, and has not paused or been inaccurate, is followed on.
    func checkFix(from receiver: Receiver, after previous: Double?) {
        guard let last = lastLocation, last.source == receiver.name, last.time == previous else { return }
        guard !receiver.wasLatelyInaccurate else { return }
        timeline.require(false, "standing: \(name) did not get the next fix of \(receiver.name)")
    }

    func checkAfterStep() {
        for topic in topics {
            timeline.require(world.permissions.allows(topic, to: principal.user), "denial: \(name) still has \(topic)")
        }
        if topics.contains(.status) {
            timeline.require(
                lastStatus?.authorization == grant.authorization
                    && lastStatus?.locationServicesEnabled == world.permissions.decisions.isEnabled,
                "status: \(name) was not told that it is \(grant.authorization)")
        }
        if let readingSince { for reading in readings { reading.checkDelivery(readingSince: readingSince) } }
    }

    /// Call it before the service hears of a change of permissions.
    func noteChange(from old: Permissions.Grant) {
        if !grant.isExact { (hasTransientRegions, lastLocation) = (false, nil) }
        if old.isFull != grant.isFull, topics.contains(.region) { begin(.region, since: nil) }
    }

    func begin(_ topic: Topic, since: Int64?) {
        end(topic)
        topics.insert(topic)
        // It may end again within this step, and the sources then linger for it.
        if topic != .status { world.lastPossibleNeed = timeline.now }
        guard [.region, .visit, .significantChange].contains(topic) else { return }
        readings.append(Reading(topic, since: since, by: name, principal, in: world))
    }

    func end(_ topic: Topic) {
        topics.remove(topic)
        readings.removeAll { $0.topic == topic }
        if topic == .location { lastLocation = nil }
    }

    func reading(_ topic: Topic) -> Reading? { readings.first { $0.topic == topic } }

    private func requireAllowed(_ topic: Topic) {
        timeline.require(
            topics.contains(topic) && world.permissions.allows(topic, to: principal.user),
            "privacy: \(name) got an event of \(topic)")
    }

    private func check(_ event: JournalEvent, _ stamp: Stamp) {
        timeline.note("\(name) gets \(event.summary), \(stamp)")
        requireAllowed(event.topic)
        timeline.require(stamp == .unmarked || grant.isFull, "privacy: \(name) was told of the journal")
        if case .region(let crossing) = event {
            let region = world.regions[crossing.identifier]
            timeline.require(
                region?.user ?? principal.user == principal.user && region?.client ?? name == name,
                "privacy: \(name) heard of another's region")
        }
        if case .blind = event, stamp == .unmarked, grant.isFull {
            timeline.count("greetings with an old blindness")
            timeline.require(world.hasHadTrouble, "false alarm: \(name) is told of blindness while all is well")
        }
        switch stamp {
        case .sequence(let sequence):
            timeline.require(world.journal[sequence]?.event == event, "storage: \(event.summary) is not on the disk")
            reading(event.topic)?.receive(sequence: sequence)
        case .notDurable: reading(event.topic)?.receive(late: event)
        case .unmarked: reading(event.topic)?.receive(unmarked: event)
        }
    }

    /// A source that has failed takes over from one that works only after it has been steady.
    private func checkSuccession(to source: String) {
        defer { lastLocation = (source, timeline.now) }
        guard let last = lastLocation, last.source != source else { return }
        timeline.count("changes of source")
        guard world.receivers[last.source]?.run?.last == last.time, timeline.now - last.time < Self.fixPeriod,
            world.receivers[last.source]?.wasLatelyInaccurate == false,
            let next = world.receivers[source], next.hasFailed, let since = next.trackingSince
        else { return }
        timeline.require(
            timeline.now - since >= SourceArbiter.steadyTime, "standing: \(source) took over before it was steady")
    }
}
