import LocationModel
import LocationSupport

/// A location on its way through the daemon. Many parts keep the last one, so it is shared and not copied.
@usableFromInline
package final class Fix: Sendable {
    @usableFromInline package let location: Location
    /// When it was read. It is never dated back: see `lag`.
    package let arrival: Uptime
    /// False after a step back in time, a change of source or a gap: no path may be inferred from the last fix.
    package let continuesPath: Bool
    /// Seconds between the source's epochs, with a fix or without.
    package let period: Double
    /// False in a replay, whose times have nothing to do with the uptime.
    package let isLive: Bool
    /// The accuracy that the source gave, which the location's may since have been widened from.
    package let statedAccuracy: Double?
    /// Nil unless it may be part of a backlog.
    package let lag: Lag?
    /// Whether another receiver in the same stream lies far from it, and may be the right one.
    package let isDisputed: Bool
    package let origin: Origin

    @usableFromInline
    package enum Origin: Sendable {
        case receiver, provider
        /// A provider's estimate, as from Wi-Fi. Its error stays while the device does, so repeating it proves nothing.
        case estimate
    }

    package init(
        location: Location, arrival: Uptime, continuesPath: Bool, period: Double = 1, isLive: Bool = true,
        lag: Lag? = nil, isDisputed: Bool = false, origin: Origin = .receiver
    ) {
        (self.isDisputed, self.origin) = (isDisputed, origin)
        self.lag = lag
        self.location = location
        statedAccuracy = location.horizontalAccuracy
        self.arrival = arrival
        self.continuesPath = continuesPath
        self.period = period
        self.isLive = isLive
    }

    private init(_ fix: Fix, accuracy: Double) {
        var widened = fix.location
        widened.horizontalAccuracy = accuracy
        (location, statedAccuracy, lag, isDisputed) = (widened, fix.statedAccuracy, fix.lag, fix.isDisputed)
        (arrival, continuesPath, period, isLive) = (fix.arrival, fix.continuesPath, fix.period, fix.isLive)
        origin = fix.origin
    }

    package func widened(to accuracy: Double) -> Fix { Fix(self, accuracy: accuracy) }

    /// The same fix, but for what is given.
    package func with(location: Location? = nil, continuesPath: Bool? = nil) -> Fix {
        Fix(
            location: location ?? self.location, arrival: arrival, continuesPath: continuesPath ?? self.continuesPath,
            period: period, isLive: isLive, lag: lag, isDisputed: isDisputed, origin: origin)
    }
}

extension Fix {
    /// By how much a fix was older than its arrival, going by its source's clock.
    package struct Lag: Sendable {
        package let seconds: Double
        /// True if the daemon itself was held up. Otherwise the sender's clock may have paused with the sender.
        package let isCertain: Bool

        package init(seconds: Double, isCertain: Bool) { (self.seconds, self.isCertain) = (seconds, isCertain) }
    }

    /// A fix that lags by no more than this is as new as any at 1 Hz.
    private static let harmlessLagInSeconds = 1.0
    /// The next fix of a backlog would have come within this time.
    private static let backlogPauseInSeconds = 0.25

    /// True for a provider's report that was kept, and is published only now that another source has failed.
    package func isHeldOver(at now: Uptime) -> Bool { origin != .receiver && now - arrival > Self.harmlessLagInSeconds }

    /// From when it counts as the present position, if no other fix has followed. Nil if it never does.
    package var currentFrom: Uptime? {
        guard let lag, lag.seconds > Self.harmlessLagInSeconds else { return arrival }
        return lag.isCertain ? nil : arrival + Self.backlogPauseInSeconds
    }

    /// Seconds since it was measured, for a fix that no other has followed.
    package func age(at now: Uptime) -> Double {
        guard let lag, lag.isCertain || now < arrival + Self.backlogPauseInSeconds else { return now - arrival }
        return now - arrival + lag.seconds
    }
}
