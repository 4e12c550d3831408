import FoundationEssentials
import LocationModel

extension Timestamp {
    /// By the system's clock.
    public static var now: Timestamp { Timestamp(Date()) }

    /// To the nearest millisecond.
    public init(_ date: Date) { self = Timestamp(milliseconds: 0) + date.timeIntervalSince1970 }

    public var date: Date { Date(timeIntervalSince1970: secondsSince1970) }

    public func advanced(by duration: Duration) -> Timestamp { self + duration.seconds }

    public func duration(to other: Timestamp) -> Duration { .milliseconds(other.milliseconds - milliseconds) }
}

extension Date {
    public init(_ timestamp: Timestamp) { self = timestamp.date }
}

extension Location {
    public init(latitude: Double, longitude: Double, horizontalAccuracy: Double? = nil, timestamp: Timestamp = .now) {
        self.init(timestamp: timestamp, coordinate: Coordinate(latitude: latitude, longitude: longitude))
        self.horizontalAccuracy = horizontalAccuracy
    }

    @_disfavoredOverload
    public init(latitude: Double, longitude: Double, horizontalAccuracy: Double? = nil, timestamp: Date) {
        self.init(
            latitude: latitude, longitude: longitude, horizontalAccuracy: horizontalAccuracy,
            timestamp: Timestamp(timestamp))
    }
}

extension Duration {
    var seconds: Double { self / .seconds(1) }
}

/// The calls that take seconds or timestamps, for `Duration` and `Date`. Each gives way to its original where both fit,
/// as with `.zero` or `nil`.
extension LocationManaging {
    @_disfavoredOverload
    public func location(
        desiredAccuracy: Accuracy = .best, maximumAge: Duration = .seconds(2), timeout: Duration = .seconds(30)
    ) async throws -> Location {
        try await location(desiredAccuracy: desiredAccuracy, maximumAge: maximumAge.seconds, timeout: timeout.seconds)
    }

    @_disfavoredOverload
    public func locationUpdates(
        desiredAccuracy: Accuracy = .best, distanceFilter: Double = 0, minimumInterval: Duration
    )
        -> Updates<Location>
    {
        locationUpdates(
            desiredAccuracy: desiredAccuracy, distanceFilter: distanceFilter, minimumInterval: minimumInterval.seconds)
    }

    @_disfavoredOverload
    public func history(from start: Date? = nil, to end: Date? = nil) async throws -> [Location] {
        try await history(from: start.map { Timestamp($0) }, to: end.map { Timestamp($0) })
    }

    @_disfavoredOverload
    public func statusUpdates(interval: Duration) -> Updates<Status> { statusUpdates(interval: interval.seconds) }

    @_disfavoredOverload
    public func transitDirections(from start: Coordinate, to end: Coordinate, departure: Date) async throws -> [Route] {
        try await transitDirections(from: start, to: end, departure: Timestamp(departure))
    }
}

extension LocationReporter {
    @_disfavoredOverload
    public func report(_ location: Location, validFor: Duration) async throws {
        try await report(location, validFor: validFor.seconds)
    }
}

extension LocationManager {
    @_disfavoredOverload
    public convenience init(socketPath: String? = nil, placesSocketPath: String? = nil, responseTimeout: Duration) {
        self.init(socketPath: socketPath, placesSocketPath: placesSocketPath, responseTimeout: responseTimeout.seconds)
    }

    @_disfavoredOverload
    public func eraseHistory(from start: Date?, to end: Date?) async throws {
        try await eraseHistory(from: start.map { Timestamp($0) }, to: end.map { Timestamp($0) })
    }
}
