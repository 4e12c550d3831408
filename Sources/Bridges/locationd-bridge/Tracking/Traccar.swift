import Bridging
import CommandOptions
import EventLoop
import HTTP
import LocationSupport
import Scheduling

extension Kind {
    static let traccar = Kind(
        name: "traccar", summary: "Report to Traccar, or another server of the OsmAnd protocol.",
        options: [
            OptionSpec("url", value: "URL", help: "the server, such as https://[USER@]HOST:5055"),
            OptionSpec("device", value: "ID", help: "the device's identifier there"),
        ] + TrackerSettings.options, example: "--url http://tracker.example:5055 --device van-7"
    ) { settings throws(Failure) in
        let (url, peer) = try settings.required("url") { text throws(Failure) in
            _ = try ServerAddress(text)
            return (text, try PeerAddress(text, scheme: "http", port: 80, tlsPort: 443))
        }
        let secret = try settings.password(of: peer.user).map { ":" + $0.escaped(with: "%", keeping: "") }
        let server = try ServerAddress(url.replacing("@", with: (secret ?? "") + "@", maxReplacements: 1))
        let path = url.prefix { $0 != "?" }.hasSuffix("/") ? "/" : ""
        let device = try settings.required("device", TrackerSettings.device)
        let (tracking, authorities) = (
            try TrackerSettings(settings, name: "traccar-\(device.slug)"), try settings.authorities()
        )
        return { loop throws(Failure) in
            try Tracker(
                tracking, to: Traccar(server, path: path, device: device, authorities: authorities, on: loop), on: loop)
        }
    }
}

/// Sends one request at a time, from a thread.
private final class Traccar: Destination {
    private static let timeoutInSeconds = 30.0
    private static let longestRetryAfterInSeconds = 600.0

    private(set) var session: Int? = 0
    let window = 1
    let retainsPosition = false
    let wantsSnapshots = false
    var announcedRegions: [String] = []
    var isAvailable = false

    private let server: ServerAddress
    private let path: String
    private let loop: EventLoop
    private let worker: Worker
    private let http: HTTPSession
    private var format: OsmAnd
    private var settled: [Bool] = []
    private var outages = 0
    private var backoff = Backoff(seconds: 1...30)
    private let condition = Condition(recovery: "the server takes reports again")
    private lazy var retry = Timer(on: loop) { [unowned self] in session = outages }

    init(_ server: ServerAddress, path: String, device: String, authorities: String?, on loop: EventLoop)
        throws(Failure)
    {
        http = try .standard(timeout: Self.timeoutInSeconds, authorities: authorities)
        (self.server, self.path, self.loop) = (server, path, loop)
        (worker, format) = (try Worker(on: loop), OsmAnd(device: device))
    }

    func send(_ report: Report) {
        guard let parameters = format.parameters(for: report) else {
            settled.append(true)
            return
        }
        worker.run { [http, url = server.url(path: path, parameters: parameters)] in
            http.get(url)
        } then: { [unowned self] in
            finish($0)
        }
    }

    func takeSettled() -> [Bool] {
        defer { settled = [] }
        return settled
    }

    func close() {}

    private func finish(_ outcome: HTTPSession.Outcome) {
        switch outcome {
        case .response(let status, _):
            let verdict = OsmAnd.verdict(on: status)
            guard verdict != .tryAgain else {
                return fail("answers with status \(status); if that lasts, check the URL and the password")
            }
            let refusal =
                "a report was skipped: \(server.host) refused it with status \(status); Traccar does that for a device that it does not know"
            condition.note(verdict == .accepted ? nil : refusal)
            settled.append(verdict == .accepted)
            backoff.reset()
        case .limited(let pause):
            fail("asks for fewer requests (status 429)", atLeast: min(pause ?? 0, Self.longestRetryAfterInSeconds))
        case .failure(let reason, _): fail(reason)
        }
    }

    private func fail(_ reason: String, atLeast pause: Double = 0) {
        condition.note("reports wait, since \(server.host) \(reason)")
        (session, outages) = (nil, outages + 1)
        retry.start(after: max(backoff.next(), pause))
    }
}
