import Geodesy
import HTTP
import LocationModel
import Places

/// Finds routes on the server that is named for their mode.
struct RouteFinder {
    typealias Finish = (Client, Result<[Route], LocationError>) -> Void

    let configuration: Configuration
    let servers: Servers

    func route(
        from start: Coordinate, to end: Coordinate, mode: TravelMode, alternatives: Bool, departure: Timestamp,
        for client: Client, then finish: @escaping Finish
    ) {
        let reach = configuration.snapRadius
        if mode == .direct { return finish(client, .success([.direct(from: start, to: end)])) }
        if let server = configuration.osrm[mode] {
            let question = OSRM.route(from: start, to: end, mode: mode, alternatives: alternatives, reach: reach)
            return servers.ask(question, at: server, for: client) { finish($0, $1.flatMap(\.self)) }
        }
        guard let server = configuration.valhalla else { return finish(client, .failure(Self.noServer(for: mode))) }
        func ask(leaving time: Valhalla.Departure?, for client: Client, mayCorrect: Bool) {
            let question = Valhalla.route(
                from: start, to: end, mode: mode, alternatives: alternatives, reach: reach, departure: time)
            servers.ask(question, at: server, for: client) { client, result in
                // The clocks may have changed between the hour that was asked about and the departure.
                if mayCorrect, let offset = try? result.get().get().utcOffset, offset != time?.utcOffset {
                    return ask(leaving: .init(departure, utcOffset: offset), for: client, mayCorrect: false)
                }
                finish(client, result.flatMap(\.self).map(\.routes))
            }
        }
        guard mode == .transit else { return ask(leaving: nil, for: client, mayCorrect: false) }
        // The timetable goes by the server's time zones, so it is asked what time it is at the start.
        servers.ask(Valhalla.clock(at: start, around: departure, reach: reach), at: server, for: client) {
            client, result in
            switch result.flatMap(\.self) {
            case .failure(let error): finish(client, .failure(error))
            case .success(let answer):
                guard let offset = answer.utcOffset else {
                    let message =
                        "the server \(server.host) tells no time zone; update it, and build its time zone table"
                    return finish(
                        client, answer.routes.isEmpty ? .success([]) : .failure(LocationError(.network, message)))
                }
                ask(leaving: .init(departure, utcOffset: offset), for: client, mayCorrect: true)
            }
        }
    }

    private static func noServer(for mode: TravelMode) -> LocationError {
        let osrm = mode == .transit ? "" : "an OSRM server as \(mode) = URL under [osrm], or "
        return LocationError(
            .network,
            "no server is configured for \(mode) directions, and only the mode direct needs none; in places.conf, "
                + "name \(osrm)a Valhalla server as url under [valhalla]")
    }
}
