import Geodesy
import HTTP
import LocationModel
import Places

/// Finds places: on a Nominatim server where one is named, and otherwise offline.
struct PlaceFinder {
    typealias Finding = (placemarks: [Placemark], warning: String?)
    typealias Finish = (Client, Result<Finding, LocationError>) -> Void

    let geocoder: OfflineGeocoder
    let server: ServerAddress?
    let servers: Servers

    func geocode(
        _ query: String, near: Coordinate?, language: String?, limit: Int, for client: Client,
        then finish: @escaping Finish
    ) {
        switch WrittenPoint(query) {
        case .point(let point):
            describe(point, language: language, for: client, then: finish)
        case .unreadable(let cure):
            finish(client, .success(([], "these coordinates cannot be read; \(cure)")))
        case .shortPlusCode(let code, let locality):
            func resolve(near reference: Coordinate?, for client: Client) {
                guard let reference else {
                    return finish(client, .success(([], "a short Plus Code needs a known town behind it")))
                }
                describe(code.point(near: reference), language: language, for: client, then: finish)
            }
            guard !locality.isEmpty else { return resolve(near: near, for: client) }
            search(locality, near: near, language: language, limit: 1, for: client) { client, result in
                if case .failure = result { return finish(client, result) }
                let town = try? result.get().placemarks.first { $0.locality != nil }
                resolve(near: town?.coordinate, for: client)
            }
        case .words:
            search(query, near: near, language: language, limit: limit, for: client, then: finish)
        }
    }

    func reverseGeocode(_ point: Coordinate, language: String?, for client: Client, then finish: @escaping Finish) {
        find(Nominatim.reverse(point, language: language), for: client, then: finish) {
            geocoder.placemark(at: point).map { [$0] } ?? []
        }
    }

    func searchNearby(
        _ kind: PlaceKind, near point: Coordinate, radius: Double, language: String?, limit: Int, for client: Client,
        then finish: @escaping Finish
    ) {
        guard server != nil else {
            let message =
                "only a Nominatim server knows what is nearby; name one as url under [nominatim] in places.conf"
            return finish(client, .failure(LocationError(.network, message)))
        }
        func ask(_ question: Nominatim.Question, for client: Client, then take: @escaping (Client, [Placemark]) -> Void)
        {
            find(question, for: client) { client, result in
                if let found = try? result.get() { take(client, found.placemarks) } else { finish(client, result) }
            } offline: {
                []
            }
        }
        let reach = Nominatim.nearbyReach(at: point)
        ask(Nominatim.search(for: kind, near: point, language: language), for: client) { client, close in
            let nearest = Nominatim.nearest(of: close, to: point, radius: min(radius, reach), limit: limit)
            guard radius > reach, nearest.count < limit else { return finish(client, .success((nearest, nil))) }
            ask(Nominatim.search(for: kind, within: radius, of: point, language: language), for: client) {
                client, far in
                let warning =
                    "unless the server has imported its special phrases, it looks only \(Int(reach / 1000)) km around"
                let all = Nominatim.nearest(of: close + far, to: point, radius: radius, limit: limit)
                finish(client, .success((all, far.isEmpty ? warning : nil)))
            }
        }
    }

    private func search(
        _ query: String, near: Coordinate?, language: String?, limit: Int, for client: Client,
        then finish: @escaping Finish
    ) {
        find(Nominatim.search(query, near: near, language: language, limit: limit), for: client, then: finish) {
            geocoder.search(query, near: near, limit: limit)
        }
    }

    /// That very point, with whatever is known of it.
    private func describe(_ point: Coordinate, language: String?, for client: Client, then finish: @escaping Finish) {
        reverseGeocode(point, language: language, for: client) { client, result in
            let finding: Finding =
                switch result {
                case .success(let finding): finding
                case .failure(let error): ([], error.message)
                }
            var place =
                finding.placemarks.first ?? Placemark(name: "\(point.latitude), \(point.longitude)", coordinate: point)
            (place.latitude, place.longitude, place.region) = (point.latitude, point.longitude, nil)
            finish(client, .success(([place], finding.warning)))
        }
    }

    /// The geocoder also speaks where the server knows less, since many a server holds only one region.
    private func find(
        _ question: @autoclosure () -> Nominatim.Question, for client: Client, then finish: @escaping Finish,
        offline: @escaping () -> [Placemark]
    ) {
        guard let server else { return finish(client, .success((offline(), nil))) }
        servers.ask(question(), at: server, for: client) { client, result in
            switch result {
            case .success(var found):
                for index in found.indices { found[index].timeZone = geocoder.timeZone(of: found[index]) }
                let own = found.allSatisfy(Nominatim.isVague) ? offline() : []
                let isBetter = found.isEmpty || own.first?.isoCountryCode == found.first?.isoCountryCode
                finish(client, .success((isBetter && !own.isEmpty ? own : found, nil)))
            case .failure(let error):
                // An empty list would say that there is no such place, which nobody knows.
                let own = offline()
                finish(client, own.isEmpty ? .failure(error) : .success((own, error.message)))
            }
        }
    }
}
