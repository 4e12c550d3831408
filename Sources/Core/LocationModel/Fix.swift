/// A location on its way through the daemon.
package struct Fix: Sendable {
    package var location: Location
    package var arrival: Uptime
    /// False after a step back in time, a change of source or a gap: no path may be inferred from the last fix.
    package var continuesPath: Bool
    /// Seconds between the source's fixes.
    package var period: Double

    package init(location: Location, arrival: Uptime, continuesPath: Bool, period: Double = 1) {
        self.location = location
        self.arrival = arrival
        self.continuesPath = continuesPath
        self.period = period
    }
}
