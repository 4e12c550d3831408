import FoundationEssentials
import LocationProtocol
import Synchronization

/// Finds the daemon, and then stays with it: another one would have other regions and another journal.
final class Endpoint: Sendable {
    private typealias Paths = (preferred: String?, last: String)

    /// A program beside the daemon, and the rest of a sentence on how to start it.
    private typealias Helper = (name: String, start: String)

    /// Calls that may be under way at one time.
    private static let mostCalls = 64
    /// The bounds of `responseTimeout`, in seconds.
    private static let shortestTimeout = 0.1
    private static let longestTimeout = 1e9

    /// Each call has a connection of its own, and a large task group must not use up the descriptors.
    let calls = AsyncSemaphore(places: Endpoint.mostCalls)
    private let paths: Mutex<Paths>
    private let responseTimeout: Duration
    /// Nil for the daemon itself.
    private let helper: Helper?

    convenience init(path: String?, responseTimeout: Double) {
        self.init(Self.locationPaths(path), responseTimeout: responseTimeout, helper: nil)
    }

    convenience init(placesPath: String?, beside path: String?, responseTimeout: Double) {
        let (preferred, last) = Self.locationPaths(path)
        let named = placesPath ?? Self.variable("LOCATIOND_PLACES_SOCKET")
        self.init(
            named.map { (nil, $0) } ?? (preferred.map(SocketPath.places), SocketPath.places(beside: last)),
            responseTimeout: responseTimeout,
            helper: (
                "locationd-places",
                "(sudo systemctl start locationd-places.socket, or just locationd-places &), or set "
                    + "LOCATIOND_PLACES_SOCKET to where it listens"
            ))
    }

    convenience init(bridge kind: String, beside path: String?, responseTimeout: Double) {
        let (preferred, last) = Self.locationPaths(path)
        self.init(
            (preferred.map { SocketPath.named(kind, beside: $0) }, SocketPath.named(kind, beside: last)),
            responseTimeout: responseTimeout,
            helper: ("locationd-bridge \(kind)", "with `sudo systemctl enable --now locationd-bridge-\(kind)`"))
    }

    private init(_ paths: Paths, responseTimeout: Double, helper: Helper?) {
        self.paths = Mutex(paths)
        self.responseTimeout = .seconds(
            responseTimeout >= Self.shortestTimeout ? min(responseTimeout, Self.longestTimeout) : Self.shortestTimeout)
        self.helper = helper
    }

    func connect() async throws -> Connection {
        let (preferred, last) = paths.withLock { $0 }
        if let preferred {
            do {
                return try await connect(to: preferred)
            } catch let error as ConnectionError
                where [.notRunning, .permissionDenied, .invalidPath].contains(error.cause)
            {
                // This user runs no daemon, so the system's is meant.
            }
        }
        return try await connect(to: last)
    }

    /// The error as the caller should see it, naming the right program.
    func explain(_ error: any Error) -> any Error {
        guard let helper, let lost = error as? ConnectionError else {
            return (error as? Connection.TurnedAway)?.error ?? error
        }
        guard lost.cause == .notRunning else {
            return ConnectionError(lost.cause, lost.message.replacing("locationd at ", with: "\(helper.name) at "))
        }
        return ConnectionError(
            .notRunning, "\(helper.name) is not running at \(paths.withLock { $0.last }); start it \(helper.start)")
    }

    private func connect(to path: String) async throws -> Connection {
        let connection = try await Connection(path: path, responseTimeout: responseTimeout)
        paths.withLock { $0 = (nil, path) }
        return connection
    }

    private static func locationPaths(_ path: String?) -> Paths {
        if let path = path ?? variable("LOCATIOND_SOCKET") { return (nil, path) }
        return (SocketPath.user(environment: ProcessInfo.processInfo.environment), SocketPath.system)
    }

    private static func variable(_ name: String) -> String? {
        ProcessInfo.processInfo.environment[name].flatMap { $0.isEmpty ? nil : $0 }
    }
}
