import LocationModel

/// What a monitor has last said of each region, and what it must say next. It does no I/O.
struct ToldStates {
    private var states: [String: Region.State] = [:]
    /// The regions whose entry or exit the last list showed, while its event has not come.
    private var awaited: Set<String> = []

    /// Whether another list is needed soon.
    var isUnsettled: Bool { !awaited.isEmpty || states.values.contains(.unknown) }

    /// Nil for an `initial` entry that a list has told already.
    mutating func event(for crossing: RegionEvent) -> LocationMonitor.Event? {
        let state: Region.State = crossing.event == .exit ? .outside : .inside
        awaited.remove(crossing.identifier)
        guard states.updateValue(state, forKey: crossing.identifier) != state || crossing.initial != true else {
            return nil
        }
        return LocationMonitor.Event(identifier: crossing.identifier, state: state, crossing: crossing)
    }

    mutating func events(for list: [MonitoredRegion]) -> [LocationMonitor.Event] {
        let gone = Set(states.keys).subtracting(list.map(\.id))
        var events = gone.sorted().map { LocationMonitor.Event(identifier: $0, state: .unknown) }
        for identifier in gone { states[identifier] = nil }
        let earlier = awaited
        awaited = []
        for entry in list where entry.state != states[entry.id] {
            // A list can be ahead of the event, which says more. It is waited for once.
            if entry.state != .unknown, states[entry.id] ?? .unknown != .unknown, !earlier.contains(entry.id) {
                awaited.insert(entry.id)
            } else {
                states[entry.id] = entry.state
                events.append(LocationMonitor.Event(identifier: entry.id, state: entry.state))
            }
        }
        return events
    }

    mutating func forget(_ identifier: String) { states[identifier] = nil }
}
