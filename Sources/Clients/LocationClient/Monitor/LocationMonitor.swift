import LocationModel
import Synchronization

/// A named set of regions, like Core Location's `CLMonitor`. It hears only its own.
///
/// The daemon keeps them as `NAME/IDENTIFIER`, so a monitor of the same name has them again after a restart.
public final class LocationMonitor: Sendable {
    public struct Event: Sendable, Hashable, Codable {
        public let identifier: String
        public let state: Region.State
        /// The entry, exit or dwell. Nil where this only tells the present state.
        public let crossing: RegionEvent?

        public init(identifier: String, state: Region.State, crossing: RegionEvent? = nil) {
            (self.identifier, self.state, self.crossing) = (identifier, state, crossing)
        }
    }

    public let name: String
    let manager: any LocationManaging
    let prefix: String
    /// The iterations of `events` that are under way.
    let listeners = Mutex<[ObjectIdentifier: MonitorSession.Inputs.Continuation]>([:])

    public init(_ name: String, manager: any LocationManaging = LocationManager()) {
        (self.name, self.manager) = (name, manager)
        prefix = name.replacing("%", with: "%25").replacing("/", with: "%2F") + "/"
    }

    /// Adds or replaces a region.
    public func add(_ region: Region) async throws {
        guard !region.identifier.isEmpty else { throw LocationError(.invalidRequest, "a region needs an identifier") }
        var stored = region
        stored.identifier = prefix + region.identifier
        try await manager.addRegion(stored)
        tellListeners(.added)
    }

    public func remove(_ identifier: String) async throws {
        try await manager.removeRegion(prefix + identifier)
        tellListeners(.removed(identifier))
    }

    public func regions() async throws -> [MonitoredRegion] {
        let entries =
            if let daemon = manager as? LocationManager { try await daemon.regions(startingWith: prefix) } else {
                try await manager.regions()
            }
        return entries.compactMap { entry in
            guard !entry.isConfigured, let identifier = identifier(of: entry.region.identifier) else { return nil }
            var region = entry.region
            region.identifier = identifier
            return MonitoredRegion(region: region, state: entry.state, blindness: entry.blindness)
        }
    }

    /// The present state of each region, and then every change. A region that somebody else removes becomes `unknown`.
    public var events: Updates<Event> {
        Updates(source: {
            let session = MonitorSession(self)
            return { try await session.next() }
        })
    }

    private func tellListeners(_ input: MonitorSession.Input) {
        for listener in listeners.withLock({ Array($0.values) }) { listener.yield(input) }
    }

    /// Nil if the daemon's identifier is not one of this monitor's.
    func identifier(of stored: String) -> String? {
        stored.utf8.starts(with: prefix.utf8)
            ? String(decoding: stored.utf8.dropFirst(prefix.utf8.count), as: UTF8.self) : nil
    }
}
