import LocationModel
import LocationSupport

/// What a stand-in has been told so far, and what follows from that for its regions and alarms.
struct Script {
    /// Locations, events and notices, in order.
    private(set) var entries: [any Sendable] = []
    private(set) var sequence: Int64 = 0
    private(set) var status = Status(authorization: .authorizedAlways)
    private(set) var location: Location?
    private(set) var regions: [String: MonitoredRegion] = [:]
    private(set) var alarms: [String: Alarm] = [:]

    mutating func add(_ entry: any Sendable) { entries.append(entry) }

    mutating func set(_ status: Status) {
        self.status = status
        entries.append(status)
    }

    /// For regions that only one subscription has, whose events are not journaled. Nothing is kept.
    mutating func crossings(at location: Location) -> [RegionEvent] {
        move(to: location)
        defer { entries = [] }
        return entries.compactMap { entry in
            var event = entry as? RegionEvent
            event?.sequence = nil
            return event
        }
    }

    mutating func move(to location: Location) {
        self.location = location
        entries.append(location)
        for identifier in regions.keys.sorted() { decide(identifier) }
    }

    mutating func addRegion(_ region: Region) {
        let earlier = regions[region.identifier]
        let state = earlier?.region.shape == region.shape ? earlier?.state : nil
        regions[region.identifier] = MonitoredRegion(region: region, state: state ?? .unknown)
        decide(region.identifier)
    }

    mutating func removeRegion(_ identifier: String) throws(LocationError) {
        _ = try proximity(identifier)
        regions[identifier] = nil
        if let alarm = alarms.removeValue(forKey: identifier) { announce(.cleared, alarm) }
    }

    mutating func acknowledgeAlarm(_ identifier: String) throws(LocationError) {
        guard var alarm = alarms[identifier] else {
            throw LocationError(.notFound, "\(identifier.quoted) has no alarm")
        }
        alarm.state = .acknowledged
        alarms[identifier] = alarm
        announce(.acknowledged, alarm)
        updateAlarm(identifier)
    }

    func proximity(_ identifier: String) throws(LocationError) -> Proximity {
        guard let entry = regions[identifier] else {
            throw LocationError(.notFound, "there is no region \(identifier.quoted)")
        }
        var proximity = Proximity(identifier: identifier, state: entry.state)
        proximity.timestamp = location?.timestamp
        if let location, let (center, radius) = entry.region.circle {
            let way = Geodesic(from: location.coordinate, to: center)
            (proximity.distance, proximity.bearing, proximity.depth) = (
                way.distance, way.bearing, radius - way.distance
            )
        }
        return proximity
    }

    private mutating func decide(_ identifier: String) {
        guard let location, let entry = regions[identifier] else { return }
        let (region, isInside) = (entry.region, entry.region.contains(location.coordinate))
        regions[identifier] = MonitoredRegion(region: region, state: isInside ? .inside : .outside)
        if isInside ? entry.state != .inside && region.notifyOnEntry : entry.state == .inside && region.notifyOnExit {
            var event = RegionEvent(
                event: isInside ? .enter : .exit, identifier: identifier, timestamp: location.timestamp,
                location: location,
                initial: entry.state == .unknown)
            sequence += 1
            event.sequence = sequence
            entries.append(event)
        }
        if let proximity = try? proximity(identifier) { entries.append(proximity) }
        updateAlarm(identifier)
    }

    private mutating func updateAlarm(_ identifier: String) {
        guard let location, let entry = regions[identifier] else { return }
        let isWrong = entry.region.alarm?.rawValue == entry.state.rawValue
        if isWrong, alarms[identifier] == nil {
            let cause = Alarm.Cause(rawValue: entry.state.rawValue)
            let alarm = Alarm(identifier: identifier, cause: cause, state: .raised, timestamp: location.timestamp)
            alarms[identifier] = alarm
            announce(.raised, alarm)
        } else if !isWrong, let alarm = alarms[identifier], alarm.state == .acknowledged {
            alarms[identifier] = nil
            announce(.cleared, alarm)
        }
    }

    private mutating func announce(_ kind: AlarmEvent.Kind, _ alarm: Alarm) {
        var event = AlarmEvent(kind, of: alarm)
        sequence += 1
        event.sequence = sequence
        entries.append(event)
    }
}
