import FoundationEssentials
import Glibc
import LocationModel

/// The daemon could not be reached, or was lost. A refusal by the daemon is a `LocationError`.
public struct ConnectionError: Error, Sendable, Hashable, CustomStringConvertible {
    /// Later versions may add causes.
    public struct Cause: ProtocolWord {
        public let rawValue: String
        public init(rawValue: String) { self.rawValue = rawValue }

        /// Nothing listens on the socket.
        public static let notRunning = Self(rawValue: "notRunning")
        /// The socket's or its folder's permissions keep this user out.
        public static let permissionDenied = Self(rawValue: "permissionDenied")
        /// The path cannot be that of a socket.
        public static let invalidPath = Self(rawValue: "invalidPath")
        /// The daemon closed the connection.
        public static let closed = Self(rawValue: "closed")
        /// The daemon is there but does not answer.
        public static let unresponsive = Self(rawValue: "unresponsive")
        /// What answers does not speak this library's protocol.
        public static let incompatible = Self(rawValue: "incompatible")
        /// A system call failed, for instance for lack of descriptors.
        public static let system = Self(rawValue: "system")
    }

    public let cause: Cause
    /// The cause and, where there is one, the cure.
    public let message: String

    public var description: String { message }

    public init(_ cause: Cause, _ message: String) {
        self.cause = cause
        self.message = message
    }

    init(errno code: Int32, path: String) {
        switch code {
        case ENOENT, ECONNREFUSED:
            self.init(
                .notRunning,
                "locationd is not running at \(path); start it (sudo systemctl start locationd), "
                    + "or set LOCATIOND_SOCKET to where it listens")
        case EACCES, EPERM:
            self.init(
                .permissionDenied,
                "no permission to open \(path); this user must be able to write to it and to enter its folder")
        case ENOTDIR, ELOOP:
            self.init(.invalidPath, "\(path) cannot be a socket: \(String(cString: strerror(code))); check the path")
        case EPIPE, ECONNRESET:
            self.init(.closed, "locationd at \(path) closed the connection; its log says why")
        case ETIMEDOUT:
            self.init(.unresponsive, "locationd at \(path) does not answer; check its log, and restart it")
        default:
            self.init(.system, "cannot talk to \(path): \(String(cString: strerror(code)))")
        }
    }

    static func incompatible(path: String, _ detail: String) -> Self {
        Self(.incompatible, "\(path) \(detail); check the path, and that client and daemon are of one release")
    }
}

extension ConnectionError: LocalizedError {
    public var errorDescription: String? { message }
}
