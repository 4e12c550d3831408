/// What the daemon can do at the moment.
public struct Status: Sendable, Hashable, Codable {
    /// The sources, best first.
    public var sources: [SourceStatus]?
    public var headingAvailable: Bool
    /// Nil if there is no magnetometer and nothing to say.
    public var compass: CompassStatus?
    public var locationServicesEnabled: Bool
    public var authorization: Authorization
    /// True if this user gets only a coarse location.
    public var approximate: Bool?
    /// Why regions cannot be watched; nil if they can, or if nobody watches any.
    public var blindness: String?
    /// Of the last fix, while a source is tracking.
    public var horizontalAccuracy: Double?
    public var quality: Location.Quality?
    /// Nil if nothing is recorded and nothing is stored.
    public var history: HistoryStatus?

    public init(
        sources: [SourceStatus]? = nil, headingAvailable: Bool = false, locationServicesEnabled: Bool = true,
        authorization: Authorization
    ) {
        self.sources = sources
        self.headingAvailable = headingAvailable
        self.locationServicesEnabled = locationServicesEnabled
        self.authorization = authorization
    }
}

public struct HistoryStatus: Sendable, Hashable, Codable {
    /// If false, positions are recorded only while a region has an alarm.
    public var enabled: Bool
    public var keepDays: Double
    /// Why it cannot be stored, and the cure.
    public var problem: String?

    public init(enabled: Bool, keepDays: Double, problem: String?) {
        (self.enabled, self.keepDays, self.problem) = (enabled, keepDays, problem)
    }
}

public struct SourceStatus: Sendable, Hashable, Codable {
    public struct State: ProtocolWord {
        public let rawValue: String
        public init(rawValue: String) { self.rawValue = rawValue }

        public static let idle = Self(rawValue: "idle")
        public static let unavailable = Self(rawValue: "unavailable")
        public static let searching = Self(rawValue: "searching")
        public static let tracking = Self(rawValue: "tracking")
    }

    public var source: String
    public var state: State
    /// Why there is no fix, and the cure.
    public var reason: String?
    /// True for the source whose fixes are being published.
    public var active: Bool?
    /// Why a source that has a fix is not the active one, or why a receiver is left closed.
    public var standing: String?
    /// The receiver behind `auto` or gpsd.
    public var device: String?
    public var baud: Int?
    /// Seconds since the daemon last wrote corrections to this source's receiver.
    public var correctionAge: Double?
    /// Sentences and reports that were read, that were corrupt, and bytes that belonged to none.
    public var sentences: Int?
    public var corruptSentences: Int?
    public var discardedBytes: Int?

    public init(source: String, state: State) {
        self.source = source
        self.state = state
    }
}

public struct Authorization: ProtocolWord {
    public let rawValue: String
    public init(rawValue: String) { self.rawValue = rawValue }

    public static let notDetermined = Self(rawValue: "notDetermined")
    public static let restricted = Self(rawValue: "restricted")
    public static let denied = Self(rawValue: "denied")
    public static let authorizedWhenInUse = Self(rawValue: "authorizedWhenInUse")
    public static let authorizedAlways = Self(rawValue: "authorizedAlways")
}

public struct CompassStatus: Sendable, Hashable, Codable {
    public var sensor: String?
    /// Without one, the sensor is taken to be level.
    public var accelerometer: String?
    public var calibrated: Bool?
    /// What is wrong, each with its cure.
    public var notes: [String]

    public init(sensor: String?, accelerometer: String?, calibrated: Bool?, notes: [String]) {
        self.sensor = sensor
        self.accelerometer = accelerometer
        self.calibrated = calibrated
        self.notes = notes
    }
}

/// What a program may ask to be authorized for.
public struct AuthorizationLevel: ProtocolWord {
    public let rawValue: String
    public init(rawValue: String) { self.rawValue = rawValue }

    public static let whenInUse = Self(rawValue: "whenInUse")
    public static let always = Self(rawValue: "always")
}

extension SourceStatus: Identifiable {
    public var id: String { source }
}
