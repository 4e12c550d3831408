import CommandOptions
import LocationClient

/// Scripts rely on these numbers. A command throws one to end after it has reported for itself.
enum ExitStatus: Int32, Error, CaseIterable {
    case success = 0
    case failure = 1
    case usage = 2
    case unreachable = 3
    case denied = 4
    case noLocation = 5
    case notFound = 6

    var meaning: String {
        switch self {
        case .success: "done"
        case .failure: "another failure"
        case .usage: "a bad command line or value"
        case .unreachable: "the daemon is not running or does not answer"
        case .denied: "no permission"
        case .noLocation: "no fix, or none that is accurate enough"
        case .notFound: "no such region, place or route"
        }
    }

    init(_ error: any Error) {
        switch error {
        case is UsageError:
            self = .usage
        case let error as ConnectionError:
            self = error.cause == .permissionDenied ? .denied : .unreachable
        case let error as LocationError:
            switch error.code {
            case .invalidRequest: self = .usage
            case .denied, .regionMonitoringDenied: self = .denied
            case .locationUnknown, .accuracyNotReached: self = .noLocation
            case .notFound: self = .notFound
            default: self = .failure
            }
        default:
            self = .failure
        }
    }
}

extension Notice {
    /// The error to exit with, for a command that does not wait for the problem to pass.
    var cause: (any Error)? { connectionError ?? error }
}
