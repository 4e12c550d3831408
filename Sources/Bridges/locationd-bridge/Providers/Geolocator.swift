import Bridging
import CommandOptions
import EventLoop
import HTTP
import LocationSupport
import Surroundings

/// Asks the server that the user has named, one question at a time, from a thread.
final class Geolocator {
    struct Settings {
        static let options = [
            OptionSpec("geolocate", value: "URL", help: "ask this server, such as BeaconDB, where nothing was learned"),
            .authorities,
        ]

        let server: ServerAddress
        let authorities: String?

        init?(_ settings: BridgeSettings) throws(Failure) {
            guard let server = try settings.optional("geolocate", ServerAddress.init) else { return nil }
            (self.server, authorities) = (server, try settings.authorities())
        }
    }

    private static let timeoutInSeconds = 10.0
    private static let longestPauseInSeconds = 600.0

    private let server: ServerAddress
    private let http: HTTPSession
    private let worker: Worker
    private let condition = Condition(recovery: "the geolocation server answers again")
    private var cache = GeolocateCache()
    private var backoff = Backoff(seconds: 2...longestPauseInSeconds)
    private var trouble: (failure: Failure, until: Uptime)?

    init?(_ settings: Settings?, on loop: EventLoop) throws(Failure) {
        guard let settings else { return nil }
        http = try .standard(timeout: Self.timeoutInSeconds, authorities: settings.authorities)
        (server, worker) = (settings.server, try Worker(on: loop))
    }

    /// A question is on its way to the server.
    var isAsking: Bool { worker.isBusy }

    /// A failure says why there is no position. `completion` may be called at once.
    func locate(_ query: GeolocateQuery, then completion: @escaping (Result<Spot, Failure>) -> Void) {
        if let known = cache.answer(to: query, now: .now) { return completion(result(known)) }
        if let trouble, .now < trouble.until { return completion(.failure(trouble.failure)) }
        worker.run { [http, url = server.url(path: server.hasPath ? "" : "/v1/geolocate", parameters: [])] in
            http.post(json: query.body, to: url)
        } then: { [unowned self] outcome in
            completion(finish(query, outcome))
        }
    }

    private func finish(_ query: GeolocateQuery, _ outcome: HTTPSession.Outcome) -> Result<Spot, Failure> {
        switch outcome {
        case .response(let status, let body):
            do {
                let spot = try GeolocateQuery.spot(inAnswer: Array(body), status: status)
                cache.note(spot, for: query, now: .now)
                backoff.reset()
                condition.note(nil)
                return result(spot)
            } catch {
                return fail(error.description)
            }
        case .limited(let pause): return fail("asks for fewer requests (status 429)", atLeast: pause ?? 0)
        case .failure(let reason, _): return fail(reason)
        }
    }

    private func result(_ spot: Spot?) -> Result<Spot, Failure> {
        spot.map(Result.success) ?? .failure(Failure("\(server.host) does not know it either"))
    }

    private func fail(_ reason: String, atLeast pause: Double = 0) -> Result<Spot, Failure> {
        let failure = Failure("\(server.host) \(reason)")
        trouble = (failure, .now + max(backoff.next(), min(pause, Self.longestPauseInSeconds)))
        condition.note(failure.description)
        return .failure(failure)
    }
}
