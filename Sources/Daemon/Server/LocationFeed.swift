import EventLoop
import LocationModel
import LocationProtocol
import LocationSupport
import Positioning

/// The `location` topic.
final class LocationFeed {
    struct State {
        var filter: LocationFilter
        let options: SubscriptionOptions
        var isHoldingBack = false
    }

    var subscribers = Subscribers<State>(.location)

    func subscribe(_ connection: Connection, options: SubscriptionOptions, cached: Location?, problem: String?) {
        let subscription = subscribers.add(
            connection, state: State(filter: LocationFilter(options), options: options))
        if let cached, subscription.state.filter.judge(cached, continuesPath: true) == .pass {
            connection.send(Events.location(cached), as: .perishable(.location))
        }
        subscription.complain(.locationUnknown, problem)
    }

    func publish(_ fix: Fix) {
        var line: [UInt8]?
        for subscription in subscribers.all {
            subscription.complaint = nil
            switch subscription.state.filter.judge(fix.location, continuesPath: fix.continuesPath) {
            case .pass:
                let encoded = line ?? Events.location(fix.location)
                line = encoded
                subscription.state.isHoldingBack = false
                subscription.connection.send(encoded, as: .perishable(.location))
            case .inaccurate where !subscription.state.isHoldingBack:
                subscription.state.isHoldingBack = true
                let error = LocationError.inaccurate(
                    fix.location, desired: subscription.state.options.desiredAccuracy ?? 0)
                subscription.connection.send(
                    Events.error(LocationError(error.code, error.message), topic: .location), as: .event)
            case .inaccurate, .redundant:
                break
            }
        }
    }

    func explain(_ problem: String?) {
        for subscription in subscribers.all { subscription.complain(.locationUnknown, problem) }
    }
}

extension Fix {
    func cached(at now: Uptime) -> Location {
        var cached = location
        (cached.cached, cached.age) = (true, now - arrival)
        return cached
    }
}

extension LocationError {
    static func inaccurate(_ best: Location, desired: Double) -> LocationError {
        func metres(_ value: Double) -> String { "\((value * 1000).rounded() / 1000) m" }
        let found = best.horizontalAccuracy.map(metres) ?? "unknown, which counts as \(metres(best.assumedAccuracy))"
        return LocationError(
            .accuracyNotReached,
            "the accuracy is \(found), not the desired \(metres(desired)); wait, or raise \"desiredAccuracy\"",
            location: best)
    }
}
