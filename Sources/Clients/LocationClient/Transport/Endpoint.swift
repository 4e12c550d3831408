import FoundationEssentials
import LocationProtocol
import Synchronization

/// Finds the daemon, and then stays with it: another one would have other regions and another journal.
final class Endpoint: Sendable {
    private let paths: Mutex<(preferred: String?, last: String)>
    private let responseTimeout: Duration

    init(path: String?, responseTimeout: Double) {
        let environment = ProcessInfo.processInfo.environment
        if let path = path ?? environment["LOCATIOND_SOCKET"].flatMap({ $0.isEmpty ? nil : $0 }) {
            paths = Mutex((nil, path))
        } else {
            paths = Mutex((SocketPath.user(environment: environment), SocketPath.system))
        }
        self.responseTimeout = .seconds(responseTimeout >= 0.1 ? min(responseTimeout, 1e9) : 0.1)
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

    private func connect(to path: String) async throws -> Connection {
        let connection = try await Connection(path: path, responseTimeout: responseTimeout)
        paths.withLock { $0 = (nil, path) }
        return connection
    }
}
