import LocationSupport

/// Keeps `auto` off a receiver until a local gpsd has had its chance to open it.
///
/// udev tells gpsd of a new port a moment after it tells us. A gpsd that finds the port taken drops it for good, and
/// its own clients then have nothing.
package struct PortCourtesy {
    /// A port, and when udev set it up, which tells one that was plugged in again from the one before.
    package struct Port: Hashable {
        package let path: String
        let plugged: UInt64

        package init(path: String, plugged: UInt64) { (self.path, self.plugged) = (path, plugged) }
    }

    package enum GPSD { case absent, withoutDevice, withDevice }

    /// How long gpsd gets. systemd has to start `gpsdctl`, and perhaps gpsd itself, on a board that may be booting.
    package static let waitInSeconds = 5.0

    private var freeFrom: [Port: Uptime] = [:]
    private var gpsdHadDevice = false

    package init() {}

    /// The paths that may be opened now, and the first port that is left to gpsd for the time being.
    package mutating func review(_ ports: [Port], gpsd: GPSD, now: Uptime)
        -> (free: [String], waiting: (path: String, until: Uptime)?)
    {
        defer { gpsdHadDevice = gpsd == .withDevice }
        guard gpsd != .withDevice else {
            freeFrom = [:]
            return ([], nil)
        }
        // A gpsd that has just gone may be restarting.
        let due = gpsd == .withoutDevice || gpsdHadDevice ? now + Self.waitInSeconds : now
        let times = ports.map { (port: $0, from: freeFrom[$0] ?? due) }
        freeFrom = Dictionary(times.map { ($0.port, $0.from) }) { first, _ in first }
        let next = times.filter { $0.from > now }.min { $0.from < $1.from }
        return (times.filter { $0.from <= now }.map(\.port.path), next.map { ($0.port.path, $0.from) })
    }
}
