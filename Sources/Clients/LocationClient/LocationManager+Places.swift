import LocationModel
import LocationProtocol

/// These calls go to locationd-places, and work whether or not locationd runs.
extension LocationManager {
    /// The places with this name or address, best first. Empty if there is none.
    ///
    /// - Parameters:
    ///   - near: Places near this point rank higher.
    ///   - language: A tag such as `de`. Only a Nominatim server translates.
    public func geocode(_ query: String, near: Coordinate? = nil, language: String? = nil, limit: Int = 10)
        async throws -> [Placemark]
    {
        try await askPlaces(.geocode(query: query, near: near, language: language, limit: limit))
            .decode(PlacemarksReply.self).placemarks
    }

    /// What lies at a point. Empty if nothing is known of it.
    public func reverseGeocode(_ point: Coordinate, language: String? = nil) async throws -> [Placemark] {
        try await askPlaces(.reverseGeocode(point, language: language)).decode(PlacemarksReply.self).placemarks
    }

    /// The ways between two points, best first. Empty if no road joins them.
    ///
    /// Throws `notFound` for a point far from any road, and `network` if no server is configured or it fails.
    public func directions(
        from start: Coordinate, to end: Coordinate, mode: TravelMode = .driving, alternatives: Bool = false
    ) async throws -> [Route] {
        try await askPlaces(.directions(from: start, to: end, mode: mode, alternatives: alternatives))
            .decode(RoutesReply.self).routes
    }

    /// The way by bus and train that leaves at `departure` or after it. Empty if nothing runs, or walking is quicker.
    public func transitDirections(from start: Coordinate, to end: Coordinate, departure: Timestamp) async throws
        -> [Route]
    {
        try await askPlaces(
            .directions(from: start, to: end, mode: .transit, alternatives: false, departure: departure)
        )
        .decode(RoutesReply.self).routes
    }

    /// The places of a kind within `radius` metres, nearest first. Throws `network` without a Nominatim server.
    public func searchNearby(
        _ kind: PlaceKind, near point: Coordinate, radius: Double = 5000, language: String? = nil, limit: Int = 10
    ) async throws -> [Placemark] {
        try await askPlaces(.searchNearby(kind, near: point, radius: radius, language: language, limit: limit))
            .decode(PlacemarksReply.self).placemarks
    }

    /// The reply as locationd-places wrote it.
    package func askPlaces(_ request: PlacesRequest) async throws -> Message {
        try await exchange(request.line(), with: places)
    }
}

package struct PlacemarksReply: Decodable {
    package let placemarks: [Placemark]
    /// Why the configured server did not give this answer.
    package let warning: String?
}

package struct RoutesReply: Decodable {
    package let routes: [Route]
}
