/// Where the device points, in degrees clockwise from north.
public struct Heading: Sendable, Hashable, Codable {
    public struct Source: ProtocolWord {
        public let rawValue: String
        public init(rawValue: String) { self.rawValue = rawValue }

        public static let receiver = Self(rawValue: "receiver")
        public static let magnetometer = Self(rawValue: "magnetometer")
        public static let course = Self(rawValue: "course")
    }

    public var timestamp: Timestamp
    public var magneticHeading: Double?
    public var trueHeading: Double?
    public var headingAccuracy: Double?
    public var source: Source
    /// False for a magnetometer whose iron has not been measured; nil where that is not ours to do.
    public var calibrated: Bool?
    /// The field in µT: x is right, y forward and z up.
    public var x: Double?
    public var y: Double?
    public var z: Double?

    public init(timestamp: Timestamp, source: Source) {
        self.timestamp = timestamp
        self.source = source
    }
}
