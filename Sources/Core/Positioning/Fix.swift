import LocationModel
import LocationSupport

/// A location on its way through the daemon. Many parts keep the last one, so it is shared and not copied.
package final class Fix: Sendable {
    package let location: Location
    package let arrival: Uptime
    /// False after a step back in time, a change of source or a gap: no path may be inferred from the last fix.
    package let continuesPath: Bool
    /// Seconds between the source's fixes.
    package let period: Double
    /// False in a replay, whose times have nothing to do with the uptime.
    package let isLive: Bool

    package init(location: Location, arrival: Uptime, continuesPath: Bool, period: Double = 1, isLive: Bool = true) {
        self.location = location
        self.arrival = arrival
        self.continuesPath = continuesPath
        self.period = period
        self.isLive = isLive
    }

    /// The same fix, but for what is given.
    package func with(location: Location? = nil, continuesPath: Bool? = nil) -> Fix {
        Fix(
            location: location ?? self.location, arrival: arrival, continuesPath: continuesPath ?? self.continuesPath,
            period: period, isLive: isLive)
    }
}
