import FoundationEssentials

/// A refused request, or the reason why a subscription hears nothing.
public struct LocationError: Error, Sendable, Hashable, Codable, CustomStringConvertible {
    public struct Code: ProtocolWord {
        public let rawValue: String
        public init(rawValue: String) { self.rawValue = rawValue }

        public static let invalidRequest = Self(rawValue: "invalidRequest")
        public static let limitExceeded = Self(rawValue: "limitExceeded")
        public static let notFound = Self(rawValue: "notFound")
        public static let denied = Self(rawValue: "denied")
        public static let locationUnknown = Self(rawValue: "locationUnknown")
        public static let accuracyNotReached = Self(rawValue: "accuracyNotReached")
        public static let headingFailure = Self(rawValue: "headingFailure")
        public static let regionMonitoringDenied = Self(rawValue: "regionMonitoringDenied")
        public static let regionMonitoringFailure = Self(rawValue: "regionMonitoringFailure")
        public static let historyFailure = Self(rawValue: "historyFailure")
        public static let correctionFailure = Self(rawValue: "correctionFailure")
        public static let network = Self(rawValue: "network")
    }

    public var code: Code
    /// The cause and, where there is one, the cure.
    public var message: String
    /// With `accuracyNotReached`, the best fix there was.
    public var location: Location?

    public init(_ code: Code, _ message: String, location: Location? = nil) {
        self.code = code
        self.message = message
        self.location = location
    }

    public var description: String { message }
}

extension LocationError: LocalizedError {
    public var errorDescription: String? { message }
}
