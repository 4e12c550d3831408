import EventLoop
import LocationModel
import LocationProtocol
import LocationSupport
import Places

/// Reads requests, and writes their answers.
final class RequestHandler {
    private let servers: Servers
    private let places: PlaceFinder
    private let routes: RouteFinder

    init(geocoder: OfflineGeocoder, configuration: Configuration, on loop: EventLoop) {
        servers = Servers(settings: configuration.network, on: loop)
        places = PlaceFinder(geocoder: geocoder, server: configuration.nominatim, servers: servers)
        routes = RouteFinder(configuration: configuration, servers: servers)
    }

    var owesPauseUntil: Uptime? { servers.owesPauseUntil }

    func handle(_ line: [UInt8], from client: Client) {
        var address = ReplyAddress.none
        let request: PlacesRequest
        do { request = try PlacesRequest(line: line, address: &address) } catch {
            return client.answer(address.error(error))
        }
        let tell: PlaceFinder.Finish = { [address] in $0.answer(address.answer($1)) }
        switch request {
        case .geocode(let query, let near, let language, let limit):
            places.geocode(query, near: near, language: language, limit: limit, for: client, then: tell)
        case .reverseGeocode(let point, let language):
            places.reverseGeocode(point, language: language, for: client, then: tell)
        case .searchNearby(let kind, let point, let radius, let language, let limit):
            places.searchNearby(
                kind, near: point, radius: radius, language: language, limit: limit, for: client, then: tell)
        case .directions(let start, let end, let mode, let alternatives, let departure):
            routes.route(
                from: start, to: end, mode: mode, alternatives: alternatives,
                departure: departure ?? Now.current.wall, for: client
            ) { [address] in $0.answer(address.answer($1)) }
        }
    }
}

extension ReplyAddress {
    fileprivate func answer(_ result: Result<PlaceFinder.Finding, LocationError>) -> [UInt8] {
        answer(result) { json, finding in
            json.member(placemarks: finding.placemarks)
            json.member("warning", finding.warning)
        }
    }

    fileprivate func answer(_ result: Result<[Route], LocationError>) -> [UInt8] {
        answer(result) { $0.member(routes: $1) }
    }

    private func answer<Value>(_ result: Result<Value, LocationError>, write: (inout JSONWriter, Value) -> Void)
        -> [UInt8]
    {
        switch result {
        case .success(let value): reply { write(&$0, value) }
        case .failure(let refusal): error(refusal)
        }
    }
}
