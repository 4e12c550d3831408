import EventLoop
import HTTP
import LocationModel
import LocationSupport
import Places

/// The way to every server that is named.
final class Servers {
    private let settings: NetworkSettings
    private let loop: EventLoop
    /// By host, since one may route for several modes and has one rate for all.
    private var upstreams: [String: Upstream] = [:]

    init(settings: NetworkSettings, on loop: EventLoop) { (self.settings, self.loop) = (settings, loop) }

    var owesPauseUntil: Uptime? { upstreams.values.map(\.owesPauseUntil).max() }

    /// Calls back once, unless the client has gone.
    func ask<Answer>(
        _ question: ServerQuestion<Answer>, at server: ServerAddress, for client: Client,
        then finish: @escaping (Client, Result<Answer, LocationError>) -> Void
    ) {
        let upstream = upstreams[server.host] ?? Upstream(host: server.host, settings: settings, on: loop)
        upstreams[server.host] = upstream
        upstream.ask(question, at: server, for: client) { [weak client] result in
            if let client { finish(client, result) }
        }
    }
}
