import LocationModel
import LocationProtocol
import LocationSupport
import Synchronization

/// A stand-in for tests and previews, which needs no daemon.
///
/// Every subscription hears the script from its start, so a test need not wait for the application to subscribe. A
/// region is decided by `Region.contains` on each location, at once: it has no margin, dwell or blindness here.
public final class ScriptedLocationManager: LocationManaging {
    /// Nil ends it. It gives false once its subscription has gone.
    private typealias Listener = ((any Sendable)?, _ failure: (any Error)?) -> Bool

    private struct State {
        var script = Script()
        var listeners: [Listener] = []
        var isFinished = false
        var failure: (any Error)?
    }

    private let state = Mutex(State())
    private let placemarks: [Placemark]
    private let routes: [Route]

    /// `geocode` finds the placemarks whose name holds the query, `reverseGeocode` the nearest, and `directions` all routes.
    public init(
        locations: [Location] = [], status: Status = Status(authorization: .authorizedAlways),
        placemarks: [Placemark] = [],
        routes: [Route] = []
    ) {
        (self.placemarks, self.routes) = (placemarks, routes)
        send(status)
        for location in locations { send(location) }
    }

    public func send(_ location: Location) { try? change { $0.move(to: location) } }
    public func send(_ heading: Heading) { try? change { $0.add(heading) } }
    public func send(_ visit: Visit) { try? change { $0.add(visit) } }
    public func send(_ move: SignificantChange) { try? change { $0.add(move) } }
    public func send(_ satellites: [Satellite]) { try? change { $0.add(satellites) } }
    public func send(_ status: Status) { try? change { $0.set(status) } }
    /// Every subscription hears it.
    public func send(_ notice: Notice) { try? change { $0.add(notice) } }

    /// Ends every subscription after what was sent. With an error, they and all later calls throw that.
    public func finish(throwing error: (any Error)? = nil) {
        state.withLock { state in
            (state.isFinished, state.failure) = (true, error)
            state.listeners.removeAll { !$0(nil, error) }
        }
    }

    public func location(desiredAccuracy: Accuracy, maximumAge: Double, timeout: Double) async throws -> Location {
        guard let location = try change({ $0.location }) else {
            throw LocationError(.locationUnknown, "the script has no location yet; send one")
        }
        guard location.assumedAccuracy <= desiredAccuracy.meters ?? .infinity else {
            throw LocationError(
                .accuracyNotReached, "the script's last location is not that accurate", location: location)
        }
        return location
    }

    public func status() async throws -> Status { try change { $0.status } }

    public func requestAuthorization(_ level: AuthorizationLevel, purpose: String) async throws -> Authorization {
        try await status().authorization
    }

    public func history(from: Timestamp?, to: Timestamp?) async throws -> [Location] {
        try change { $0.entries }.compactMap { $0 as? Location }
            .filter { $0.timestamp >= from ?? $0.timestamp && $0.timestamp <= to ?? $0.timestamp }
    }

    public func addRegion(_ region: Region) async throws {
        try region.requirePersistent()
        // The daemon's own check of the fields.
        _ = try RequestLine(Request.addRegion(region).line(id: nil)).request.get()
        try change { $0.addRegion(region) }
    }

    public func removeRegion(_ identifier: String) async throws { try change { try $0.removeRegion(identifier) } }

    public func regions() async throws -> [MonitoredRegion] {
        try change { $0.regions.values.sorted { $0.id < $1.id } }
    }

    public func regionState(_ identifier: String) async throws -> Region.State { try await proximity(identifier).state }

    public func proximity(_ identifier: String) async throws -> Proximity {
        try change { try $0.proximity(identifier) }
    }

    public func alarms() async throws -> AlarmList {
        AlarmList(alarms: try change { $0.alarms.values.sorted { $0.id < $1.id } }, listeners: 1)
    }

    public func acknowledgeAlarm(_ identifier: String) async throws {
        try change { try $0.acknowledgeAlarm(identifier) }
    }

    public func locationUpdates(desiredAccuracy: Accuracy, distanceFilter: Double, minimumInterval: Double)
        -> Updates<Location>
    {
        updates { (next: Location, last) in
            next.assumedAccuracy <= desiredAccuracy.meters ?? .infinity
                && last.map {
                    next.distance(from: $0) >= distanceFilter && abs(next.timestamp - $0.timestamp) >= minimumInterval
                } != false
        }
    }

    public func headingUpdates(headingFilter: Double) -> Updates<Heading> {
        updates { (next: Heading, last) in
            guard let from = last?.trueHeading ?? last?.magneticHeading,
                let to = next.trueHeading ?? next.magneticHeading
            else {
                return true
            }
            return abs((to - from).signedDegrees) >= headingFilter
        }
    }

    public func regionUpdates(since: Int64?, temporaryRegions: [Region]) -> Updates<RegionEvent> {
        updates(temporaryRegions: temporaryRegions) { event, _ in Self.isDue(event.sequence, since: since) }
    }

    public func regionUpdates(identifiers: Set<String>, since: Int64?, temporaryRegions: [Region]) -> Updates<
        RegionEvent
    > {
        updates(temporaryRegions: temporaryRegions) { event, _ in
            identifiers.contains(event.identifier) && Self.isDue(event.sequence, since: since)
        }
    }

    public func satelliteUpdates() -> Updates<[Satellite]> { updates { _, _ in true } }

    public func statusUpdates(interval: Double?) -> Updates<Status> { updates { _, _ in true } }

    public func alarmUpdates(since: Int64?) -> Updates<AlarmEvent> {
        updates { event, _ in Self.isDue(event.sequence, since: since) }
    }

    public func proximityUpdates(_ identifier: String) -> Updates<Proximity> {
        updates { next, _ in next.identifier == identifier }
    }

    public func significantChangeUpdates(since: Int64?) -> Updates<SignificantChange> {
        updates { event, _ in Self.isDue(event.sequence, since: since) }
    }

    public func visitUpdates(since: Int64?) -> Updates<Visit> {
        updates { event, _ in Self.isDue(event.sequence, since: since) }
    }

    public func geocode(_ query: String, near: Coordinate?, language: String?, limit: Int) async throws -> [Placemark] {
        let found = try change { _ in placemarks }.filter {
            $0.name?.lowercased().firstRange(of: query.lowercased()) != nil
        }
        return Array(found.prefix(max(limit, 0)))
    }

    public func reverseGeocode(_ point: Coordinate, language: String?) async throws -> [Placemark] {
        Array(try placemarks(near: point).prefix(1))
    }

    public func searchNearby(_ kind: PlaceKind, near point: Coordinate, radius: Double, language: String?, limit: Int)
        async throws -> [Placemark]
    {
        Array(try placemarks(near: point).filter { $0.coordinate.distance(to: point) <= radius }.prefix(max(limit, 0)))
    }

    public func transitDirections(from start: Coordinate, to end: Coordinate, departure: Timestamp) async throws
        -> [Route]
    {
        try change { _ in routes }
    }

    public func directions(from start: Coordinate, to end: Coordinate, mode: TravelMode, alternatives: Bool)
        async throws
        -> [Route]
    {
        try change { _ in routes }
    }

    /// An event that is not journaled has no sequence, and is always due.
    private static func isDue(_ sequence: Int64?, since: Int64?) -> Bool { sequence ?? .max > since ?? 0 }

    private func placemarks(near point: Coordinate) throws -> [Placemark] {
        try change { _ in placemarks }.sorted { $0.coordinate.distance(to: point) < $1.coordinate.distance(to: point) }
    }

    /// Tells the subscriptions of what `body` adds.
    private func change<Value: Sendable>(_ body: (inout Script) throws -> Value) throws -> Value {
        try state.withLock { state in
            if let failure = state.failure { throw failure }
            let heard = state.script.entries.count
            let value = try body(&state.script)
            for entry in state.script.entries[heard...] { state.listeners.removeAll { !$0(entry, nil) } }
            return value
        }
    }

    /// `passes` gets each value with the last one that passed.
    ///
    /// A stream has no `onTermination`: a task that is being cancelled would wait there for the lock, whose holder
    /// waits for that task.
    private func updates<Value>(temporaryRegions: [Region] = [], passes: @escaping @Sendable (Value, Value?) -> Bool)
        -> Updates<Value>
    {
        Updates { [self] in
            let (stream, continuation) = AsyncThrowingStream<Update<Value>, any Error>.makeStream()
            state.withLock { state in
                var connected = Notice(.connected, "connected to a script")
                connected.place = JournalPlace(sequence: state.script.sequence)
                continuation.yield(.notice(connected))
                let listener = Self.listener(feeding: continuation, temporaryRegions: temporaryRegions, passes: passes)
                for entry in state.script.entries { _ = listener(entry, nil) }
                if state.isFinished { _ = listener(nil, state.failure) } else { state.listeners.append(listener) }
            }
            return stream
        }
    }

    private static func listener<Value>(
        feeding continuation: AsyncThrowingStream<Update<Value>, any Error>.Continuation, temporaryRegions: [Region],
        passes: @escaping @Sendable (Value, Value?) -> Bool
    ) -> Listener {
        var (last, own) = (Value?.none, Script())
        for region in temporaryRegions { own.addRegion(region) }
        return { entry, failure in
            guard let entry else {
                continuation.finish(throwing: failure)
                return false
            }
            var due: [Update<Value>] = (entry as? Notice).map { [.notice($0)] } ?? []
            for case let value as Value in [entry] + ((entry as? Location).map { own.crossings(at: $0) } ?? [])
            where passes(value, last) {
                last = value
                due.append(.value(value))
            }
            return due.allSatisfy { if case .terminated = continuation.yield($0) { false } else { true } }
        }
    }
}
