import EventLoop
import LocationModel
import LocationProtocol
import Positioning

/// One stream of fixes, with its subscribers and waiting requests. The exact and the approximate one share nothing.
final class LocationOutlet {
    let feed = LocationFeed()
    let requests: LocationRequests
    /// Why no fix comes.
    var problem: () -> String? = { nil }
    /// A fix younger than this is the newest that there can be, whatever age a request asks for.
    private let period: Double
    private var latest: Fix?

    init(period: Double, on loop: EventLoop) {
        self.period = period
        requests = LocationRequests(on: loop)
        requests.problem = { [unowned self] in problem() }
    }

    var isWanted: Bool { !feed.subscribers.isEmpty || !requests.isEmpty }

    func publish(_ fix: Fix) {
        latest = fix
        feed.publish(fix)
        if !requests.isEmpty { requests.offer(fix.location) }
    }

    func forget() { latest = nil }

    func recent(maximumAge: Double) -> Location? {
        latest.map { $0.cached(at: .now) }.flatMap { $0.age ?? 0 <= max(maximumAge, period) ? $0 : nil }
    }

    func subscribe(_ connection: Connection, options: SubscriptionOptions) {
        feed.subscribe(connection, options: options, cached: latest?.cached(at: .now), problem: problem())
    }

    func explain() { if !feed.subscribers.isEmpty { feed.explain(problem()) } }
}
