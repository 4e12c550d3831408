import LocationModel

/// What an application asks of a `LocationManager`. Write against this, and test with a `ScriptedLocationManager`.
///
/// A requirement that a later version adds must come with a default, or it would break users' own types.
public protocol LocationManaging: Sendable {
    func location(desiredAccuracy: Accuracy, maximumAge: Double, timeout: Double) async throws -> Location
    func status() async throws -> Status
    func requestAuthorization(_ level: AuthorizationLevel, purpose: String) async throws -> Authorization
    func history(from: Timestamp?, to: Timestamp?) async throws -> [Location]

    func addRegion(_ region: Region) async throws
    func removeRegion(_ identifier: String) async throws
    func regions() async throws -> [MonitoredRegion]
    func regionState(_ identifier: String) async throws -> Region.State
    func proximity(_ identifier: String) async throws -> Proximity
    func alarms() async throws -> AlarmList
    func acknowledgeAlarm(_ identifier: String) async throws

    func locationUpdates(desiredAccuracy: Accuracy, distanceFilter: Double, minimumInterval: Double) -> Updates<
        Location
    >
    func headingUpdates(headingFilter: Double) -> Updates<Heading>
    func regionUpdates(since: Int64?, temporaryRegions: [Region]) -> Updates<RegionEvent>
    func regionUpdates(identifiers: Set<String>, since: Int64?, temporaryRegions: [Region]) -> Updates<RegionEvent>
    func alarmUpdates(since: Int64?) -> Updates<AlarmEvent>
    func proximityUpdates(_ identifier: String) -> Updates<Proximity>
    func significantChangeUpdates(since: Int64?) -> Updates<SignificantChange>
    func visitUpdates(since: Int64?) -> Updates<Visit>
    func satelliteUpdates() -> Updates<[Satellite]>
    func statusUpdates(interval: Double?) -> Updates<Status>

    func geocode(_ query: String, near: Coordinate?, language: String?, limit: Int) async throws -> [Placemark]
    func reverseGeocode(_ point: Coordinate, language: String?) async throws -> [Placemark]
    func searchNearby(_ kind: PlaceKind, near point: Coordinate, radius: Double, language: String?, limit: Int)
        async throws -> [Placemark]
    func transitDirections(from start: Coordinate, to end: Coordinate, departure: Timestamp) async throws -> [Route]
    func directions(from start: Coordinate, to end: Coordinate, mode: TravelMode, alternatives: Bool) async throws
        -> [Route]
}

/// The default arguments, which a protocol cannot have. Without its last parameter each of these would stand in for a
/// missing requirement, and call itself for ever.
extension LocationManaging {
    public func location(
        desiredAccuracy: Accuracy = .best, maximumAge: Double = 2, timeout: Double = 30, _: Void = ()
    ) async throws -> Location {
        try await location(desiredAccuracy: desiredAccuracy, maximumAge: maximumAge, timeout: timeout)
    }

    public func history(from: Timestamp? = nil, to: Timestamp? = nil, _: Void = ()) async throws -> [Location] {
        try await history(from: from, to: to)
    }

    public func locationUpdates(
        desiredAccuracy: Accuracy = .best, distanceFilter: Double = 0, minimumInterval: Double = 0, _: Void = ()
    ) -> Updates<Location> {
        locationUpdates(
            desiredAccuracy: desiredAccuracy, distanceFilter: distanceFilter, minimumInterval: minimumInterval)
    }

    public func headingUpdates() -> Updates<Heading> { headingUpdates(headingFilter: 1) }

    public func regionUpdates(since: Int64? = nil, temporaryRegions: [Region] = [], _: Void = ()) -> Updates<
        RegionEvent
    > {
        regionUpdates(since: since, temporaryRegions: temporaryRegions)
    }

    public func regionUpdates(
        identifiers: Set<String>, since: Int64? = nil, temporaryRegions: [Region] = [], _: Void = ()
    ) -> Updates<RegionEvent> {
        regionUpdates(identifiers: identifiers, since: since, temporaryRegions: temporaryRegions)
    }

    public func statusUpdates() -> Updates<Status> { statusUpdates(interval: nil) }

    public func searchNearby(
        _ kind: PlaceKind, near point: Coordinate, radius: Double = 5000, language: String? = nil, limit: Int = 10,
        _: Void = ()
    ) async throws -> [Placemark] {
        try await searchNearby(kind, near: point, radius: radius, language: language, limit: limit)
    }

    public func alarmUpdates() -> Updates<AlarmEvent> { alarmUpdates(since: nil) }

    public func significantChangeUpdates() -> Updates<SignificantChange> { significantChangeUpdates(since: nil) }

    public func visitUpdates() -> Updates<Visit> { visitUpdates(since: nil) }

    public func geocode(
        _ query: String, near: Coordinate? = nil, language: String? = nil, limit: Int = 10, _: Void = ()
    )
        async throws -> [Placemark]
    {
        try await geocode(query, near: near, language: language, limit: limit)
    }

    public func reverseGeocode(_ point: Coordinate) async throws -> [Placemark] {
        try await reverseGeocode(point, language: nil)
    }

    public func directions(
        from start: Coordinate, to end: Coordinate, mode: TravelMode = .driving, alternatives: Bool = false,
        _: Void = ()
    ) async throws -> [Route] {
        try await directions(from: start, to: end, mode: mode, alternatives: alternatives)
    }
}
