import LocationModel
import LocationProtocol
import LocationSupport

/// Requests that wait for one fix. `Asker` is whatever it takes to answer one.
package struct PendingRequests<Asker> {
    package typealias Answer = (asker: Asker, result: Result<Location, LocationError>)

    private struct Waiter {
        let asker: Asker
        let user: UInt32
        let desiredAccuracy: Double
        let start: Uptime
        let deadline: Uptime
        var best: Location?
    }

    private var waiters: [Waiter] = []
    private var countByUser: [UInt32: Int] = [:]
    /// When to call `expire`; nil while no request waits.
    package private(set) var deadline: Uptime?

    package init() {}

    /// The metres that the most demanding one asks for. One that names none gives 0, for the best.
    package var desiredAccuracy: Double? {
        waiters.lazy.map { $0.desiredAccuracy.isFinite ? $0.desiredAccuracy : 0 }.min()
    }

    package var waitingSince: Uptime? { waiters.first?.start }

    /// Returns `recent` if that will do. Otherwise the request waits.
    package mutating func add(
        _ asker: Asker, user: UInt32, recent: Location?, desiredAccuracy: Double?, from start: Uptime, until end: Uptime
    ) throws(LocationError) -> Location? {
        let desired = desiredAccuracy ?? .infinity
        if let recent, recent.assumedAccuracy <= desired { return recent }
        guard countByUser[user] ?? 0 < Limits.waitingLocationRequests else {
            throw LocationError(
                .limitExceeded,
                "one user may have at most \(Limits.waitingLocationRequests) requests waiting for a fix; subscribe instead"
            )
        }
        waiters.append(
            Waiter(asker: asker, user: user, desiredAccuracy: desired, start: start, deadline: end, best: recent))
        countByUser[user, default: 0] += 1
        deadline = min(deadline ?? end, end)
        return nil
    }

    package mutating func offer(_ location: Location) -> [Answer] {
        let accuracy = location.assumedAccuracy
        for index in waiters.indices where accuracy <= waiters[index].best?.assumedAccuracy ?? .infinity {
            waiters[index].best = location
        }
        return finish { accuracy <= $0.desiredAccuracy ? .success(location) : nil }
    }

    /// `problem` is why no fix comes, if that is known.
    package mutating func expire(now: Uptime, problem: String?) -> [Answer] {
        let unknown = LocationError(
            .locationUnknown, problem ?? "no fix came in time; raise \"timeout\", or see `locationctl status`")
        return finish { waiter in
            guard waiter.deadline <= now else { return nil }
            return .failure(waiter.best.map { .inaccurate($0, desired: waiter.desiredAccuracy) } ?? unknown)
        }
    }

    package mutating func cancel(with error: LocationError, where matches: (Asker) -> Bool) -> [Answer] {
        finish { matches($0.asker) ? .failure(error) : nil }
    }

    private mutating func finish(_ result: (Waiter) -> Result<Location, LocationError>?) -> [Answer] {
        var answers: [Answer] = []
        waiters = waiters.filter { waiter in
            guard let result = result(waiter) else { return true }
            answers.append((waiter.asker, result))
            countByUser[waiter.user] = countByUser[waiter.user].flatMap { $0 > 1 ? $0 - 1 : nil }
            return false
        }
        deadline = waiters.lazy.map(\.deadline).min()
        return answers
    }
}

extension LocationError {
    package static func inaccurate(_ best: Location, desired: Double) -> LocationError {
        func metres(_ value: Double) -> String { "\((value * 1000).rounded() / 1000) m" }
        let found = best.horizontalAccuracy.map(metres) ?? "unknown, which counts as \(metres(best.assumedAccuracy))"
        // A source that states no accuracy will not begin to, however good its view of the sky.
        let other = best.horizontalAccuracy == nil ? "" : ", or give the antenna a better view of the sky"
        return LocationError(
            .accuracyNotReached,
            "the accuracy is \(found), not the desired \(metres(desired)); raise \"desiredAccuracy\"\(other)",
            location: best)
    }
}
