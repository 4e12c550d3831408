@_exported import LocationModel
import LocationProtocol
import LocationSupport

/// A program's way to locationd. Units are metres, seconds and degrees.
///
/// Calls throw `LocationError` if the daemon refuses, `ConnectionError` if it cannot be reached, and
/// `CancellationError`. One manager may be shared by any number of tasks.
public final class LocationManager: LocationManaging {
    private static let regionsPerPage = 1000
    /// Pipelined requests that may wait for their answers at one time.
    private static let mostUnanswered = 1024

    let endpoint: Endpoint
    let places: Endpoint

    /// Connects only when it is used.
    ///
    /// - Parameters:
    ///   - socketPath: If nil, `$LOCATIOND_SOCKET`, else the user's own daemon if it runs, else the system's.
    ///   - placesSocketPath: If nil, `$LOCATIOND_PLACES_SOCKET`, else `places.sock` beside the other socket.
    ///   - responseTimeout: Seconds after which a daemon that gives no sign of life counts as lost.
    public init(socketPath: String? = nil, placesSocketPath: String? = nil, responseTimeout: Double = 10) {
        places = Endpoint(placesPath: placesSocketPath, beside: socketPath, responseTimeout: responseTimeout)
        endpoint = Endpoint(path: socketPath, responseTimeout: responseTimeout)
    }

    /// One fix, no older than `maximumAge`. After `timeout` it throws `accuracyNotReached` or `locationUnknown`.
    public func location(desiredAccuracy: Accuracy = .best, maximumAge: Double = 2, timeout: Double = 30) async throws
        -> Location
    {
        try await send(.getLocation(desiredAccuracy: desiredAccuracy.meters, maximumAge: maximumAge, timeout: timeout))
            .decode(LocationReply.self).location
    }

    public func status() async throws -> Status { try await send(.getStatus).decode() }

    /// The way from `start`, or if that is nil from here, to `end`.
    public func distance(from start: Coordinate? = nil, to end: Coordinate) async throws -> Geodesic {
        try await send(.distance(from: start, to: end)).decode()
    }

    /// Adds or replaces a region, and returns once it is on disk.
    ///
    /// A region that is not persistent lives as long as a subscription: see `regionUpdates(since:temporaryRegions:)`.
    public func addRegion(_ region: Region) async throws {
        try region.requirePersistent()
        _ = try await send(.addRegion(region))
    }

    public func removeRegion(_ identifier: String) async throws {
        _ = try await send(.removeRegion(identifier: identifier))
    }

    public func regionState(_ identifier: String) async throws -> Region.State {
        try await send(.getRegionState(identifier: identifier)).decode(RegionStateReply.self).state
    }

    /// The state with the distance to the boundary, and whether the region is blind.
    public func proximity(_ identifier: String) async throws -> Proximity {
        try await send(.getRegionState(identifier: identifier)).decode()
    }

    /// This user's alarms and those of the daemon's configuration.
    public func alarms() async throws -> AlarmList { try await send(.listAlarms).decode() }

    /// Silences an alarm. It is raised again if its cause outlasts the region's `snoozeTime`.
    public func acknowledgeAlarm(_ identifier: String) async throws {
        _ = try await send(.acknowledgeAlarm(identifier: identifier))
    }

    /// This user's regions and those of the daemon's configuration.
    public func regions() async throws -> [MonitoredRegion] { try await regions(startingWith: "") }

    /// Reads only the pages that have them.
    func regions(startingWith prefix: String) async throws -> [MonitoredRegion] {
        var regions: [MonitoredRegion] = []
        var after = prefix.isEmpty ? nil : prefix
        func fits(_ identifier: String) -> Bool { identifier.utf8.starts(with: prefix.utf8) }
        repeat {
            let page: RegionPage = try await send(.listRegions(after: after, limit: Self.regionsPerPage)).decode()
            regions += page.regions.map(\.value).filter { fits($0.id) }
            after = page.next.flatMap { fits($0) ? $0 : nil }
        } while after != nil
        return regions
    }

    /// One entry of `regions()`, without reading them all.
    package func region(_ identifier: String) async throws -> MonitoredRegion {
        var after: String? = String(String.UnicodeScalarView(identifier.unicodeScalars.dropLast()))
        while let start = after {
            let page: RegionPage = try await send(
                .listRegions(after: start < identifier ? start : nil, limit: Self.regionsPerPage)
            ).decode()
            if let found = page.regions.first(where: { $0.value.region.identifier == identifier }) {
                return found.value
            }
            after = page.next.flatMap { $0 < identifier ? $0 : nil }
        }
        throw LocationError(
            .notFound, "this user has no region \(identifier.quoted); `locationctl region list` shows them")
    }

    /// Records why this user wants the location, for root to see in `locationctl access list`, and returns the
    /// authorization as it stands. Nobody is asked: root decides later.
    public func requestAuthorization(_ level: AuthorizationLevel, purpose: String) async throws -> Authorization {
        struct Reply: Decodable { let authorization: Authorization }
        return try await send(.requestAuthorization(level, purpose: purpose)).decode(Reply.self).authorization
    }

    /// The reply as the daemon wrote it.
    package func send(_ request: Request) async throws -> Message {
        try await exchange(request.line(id: nil), with: endpoint)
    }

    func exchange(_ line: [UInt8], with endpoint: Endpoint) async throws -> Message {
        try await withConnection(to: endpoint) { connection in
            connection.send(line)
            var answer = try await connection.receive()
            while !answer.isAnswer { answer = try await connection.receive() }
            if let error = answer.error { throw error }
            return answer
        }
    }

    /// Pipelines the requests, which lets the daemon share its commits. Answers may come out of order.
    package func send(_ requests: [Request], answered: (_ index: Int, Result<Message, LocationError>) throws -> Void)
        async throws
    {
        try await withConnection(to: endpoint) { connection in
            var unsent = requests.indices[...]
            var unanswered: Set<Int> = []
            while !unsent.isEmpty || !unanswered.isEmpty {
                if unanswered.count < Self.mostUnanswered, let index = unsent.popFirst() {
                    switch Result(catching: { () throws(LocationError) in try requests[index].line(id: index) }) {
                    case .success(let line):
                        connection.send(line)
                        unanswered.insert(index)
                    case .failure(let error):
                        try answered(index, .failure(error))
                    }
                    continue
                }
                let answer = try await connection.receive()
                guard answer.isAnswer, let index = answer.id.flatMap({ unanswered.remove($0) }) else { continue }
                try answered(index, answer.error.map(Result.failure) ?? .success(answer))
            }
        }
    }

    func withConnection<Value>(to endpoint: Endpoint, _ body: (Connection) async throws -> Value) async throws
        -> Value
    {
        try await endpoint.calls.enter()
        do {
            let value = try await body(endpoint.connect())
            await endpoint.calls.leave()
            return value
        } catch {
            await endpoint.calls.leave()
            throw endpoint.explain(error)
        }
    }
}

extension Region {
    func requirePersistent() throws(LocationError) {
        guard !persistent else { return }
        throw .invalid(
            "\(identifier.quoted) is not persistent and would end with this call; pass it to regionUpdates(temporaryRegions:)"
        )
    }
}
