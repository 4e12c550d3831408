/// A satellite in view.
public struct Satellite: Sendable, Hashable, Codable {
    public struct System: ProtocolWord {
        public let rawValue: String
        public init(rawValue: String) { self.rawValue = rawValue }

        public static let gps = Self(rawValue: "gps")
        public static let sbas = Self(rawValue: "sbas")
        public static let glonass = Self(rawValue: "glonass")
        public static let galileo = Self(rawValue: "galileo")
        public static let beidou = Self(rawValue: "beidou")
        public static let qzss = Self(rawValue: "qzss")
        public static let navic = Self(rawValue: "navic")
        public static let unknown = Self(rawValue: "unknown")
    }

    public var system: System
    /// The number within its system.
    public var id: Int
    public var elevation: Double?
    public var azimuth: Double?
    /// Signal strength in dB-Hz; nil while the satellite is not tracked.
    public var snr: Double?
    public var used: Bool

    public init(
        system: System, id: Int, elevation: Double? = nil, azimuth: Double? = nil, snr: Double? = nil, used: Bool
    ) {
        self.system = system
        self.id = id
        self.elevation = elevation
        self.azimuth = azimuth
        self.snr = snr
        self.used = used
    }
}
