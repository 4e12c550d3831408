import EventLoop
import LocationModel
import LocationProtocol
import LocationSupport
import Places

/// Answers requests: from a server where one is named, and otherwise from the geocoder.
final class RequestHandler {
    private let geocoder: OfflineGeocoder
    private let configuration: Configuration
    private let loop: EventLoop
    /// By host, since one may route for several modes and has one rate for all.
    private var upstreams: [String: Upstream] = [:]

    init(geocoder: OfflineGeocoder, configuration: Configuration, on loop: EventLoop) {
        (self.geocoder, self.configuration, self.loop) = (geocoder, configuration, loop)
    }

    var owesPauseUntil: Uptime? { upstreams.values.map(\.owesPauseUntil).max() }

    func handle(_ line: [UInt8], from client: Client) {
        var address = ReplyAddress.none
        let request: PlacesRequest
        do { request = try PlacesRequest(line: line, address: &address) } catch {
            return client.answer(address.error(error))
        }
        switch request {
        case .geocode(let query, let near, let language, let limit):
            if let point = Coordinate(written: query), point.isValid {
                return reverseGeocode(point, language: language, for: client, at: address)
            }
            let question = Nominatim.search(query, near: near, language: language, limit: limit)
            geocode(question, for: client, at: address) { [geocoder] in
                geocoder.search(query, near: near, limit: limit)
            }
        case .reverseGeocode(let point, let language):
            reverseGeocode(point, language: language, for: client, at: address)
        case .directions(let start, let end, let mode, let alternatives):
            guard let server = configuration.osrm[mode] else {
                let message =
                    "no server is configured for \(mode) directions; "
                    + "name an OSRM server as \(mode) = URL under [osrm] in places.conf"
                return client.answer(address.error(LocationError(.network, message)))
            }
            let question = OSRM.route(
                from: start, to: end, mode: mode, alternatives: alternatives, reach: configuration.snapRadius)
            upstream(of: server).ask(question, at: server, for: client) { [weak client, address] result in
                switch result.flatMap(\.self) {
                case .success(let routes): client?.answer(address.reply(routes))
                case .failure(let error): client?.answer(address.error(error))
                }
            }
        }
    }

    private func reverseGeocode(
        _ point: Coordinate, language: String?, for client: Client, at address: ReplyAddress
    ) {
        geocode(
            Nominatim.reverse(point, language: language), for: client, at: address,
            offline: { [geocoder] in geocoder.placemark(at: point).map { [$0] } ?? [] })
    }

    /// The geocoder also speaks where the server knows less, since many a server holds only one region.
    private func geocode(
        _ question: @autoclosure () -> Nominatim.Question, for client: Client, at address: ReplyAddress,
        offline: @escaping () -> [Placemark]
    ) {
        guard let server = configuration.nominatim else { return client.answer(address.reply(offline())) }
        upstream(of: server).ask(question(), at: server, for: client) { [weak client, geocoder] result in
            switch result {
            case .success(var found):
                for index in found.indices { found[index].timeZone = geocoder.timeZone(of: found[index]) }
                let own = found.allSatisfy(Nominatim.isVague) ? offline() : []
                let isBetter = found.isEmpty || own.first?.isoCountryCode == found.first?.isoCountryCode
                client?.answer(address.reply(isBetter && !own.isEmpty ? own : found))
            case .failure(let error):
                // An empty list would say that there is no such place, which nobody knows.
                let own = offline()
                client?.answer(own.isEmpty ? address.error(error) : address.reply(own, warning: error.message))
            }
        }
    }

    private func upstream(of server: ServerAddress) -> Upstream {
        let upstream = upstreams[server.host] ?? Upstream(host: server.host, settings: configuration.network, on: loop)
        upstreams[server.host] = upstream
        return upstream
    }
}

extension ReplyAddress {
    fileprivate func reply(_ placemarks: [Placemark], warning: String? = nil) -> [UInt8] {
        reply { json in
            json.key("placemarks")
            json.array(placemarks) { json, place in json.object { $0.members(of: place) } }
            json.member("warning", warning)
        }
    }

    fileprivate func reply(_ routes: [Route]) -> [UInt8] {
        reply { json in
            json.key("routes")
            json.array(routes) { json, route in json.object { $0.members(of: route) } }
        }
    }
}
