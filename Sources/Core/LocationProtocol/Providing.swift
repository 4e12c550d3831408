import LocationModel

/// What the daemon asks of a provider.
package struct ProviderDemand: Sendable, Equatable, Decodable {
    package var wanted: Bool
    /// In metres; nil for the best that there is.
    package var desiredAccuracy: Double?
    /// Why this connection has ceased to be the provider.
    package var ended: String?

    package init(wanted: Bool, desiredAccuracy: Double? = nil, ended: String? = nil) {
        (self.wanted, self.desiredAccuracy, self.ended) = (wanted, desiredAccuracy, ended)
    }
}

/// A position from a provider, validated.
package struct ProvidedLocation: Sendable, Equatable {
    package static let possibleFloors = -100...300
    private static let usualValidityInSeconds = 30.0
    private static let qualities: [Location.Quality] = [
        .wifi, .cell, .standard, .differential, .rtkFloat, .rtkFixed, .deadReckoning, .simulated,
    ]
    private static let fieldNames = [
        "timestamp", "latitude", "longitude", "horizontalAccuracy", "altitude", "ellipsoidalAltitude",
        "verticalAccuracy", "speed", "speedAccuracy", "course", "courseAccuracy", "quality", "satellites", "dilution",
        "correctionAge", "floor", "dateAssumed", "source",
    ]

    package var location: Location
    /// If false, the location's timestamp means nothing, and the daemon puts in its own time.
    package private(set) var hasTimestamp = true
    /// In seconds.
    package var validFor: Double

    package init(_ location: Location, validFor: Double) { (self.location, self.validFor) = (location, validFor) }

    init(_ request: Fields) throws(LocationError) {
        let fields = try request.object("location", #"an object with "latitude", "longitude" and "horizontalAccuracy""#)
        try fields.allow(only: Self.fieldNames)
        let time: Timestamp? = try fields.value("timestamp", "a time such as 2026-03-14T10:00:00Z")
        hasTimestamp = time != nil
        location = Location(timestamp: time ?? Timestamp(milliseconds: 0), coordinate: try fields.coordinate())
        validFor =
            try request.value("validFor", "a number of seconds above 0 and up to 86400") { $0 > 0 && $0 <= 86_400 }
            ?? Self.usualValidityInSeconds
        try readMeasures(fields)
        try readGrade(fields)
        guard location.latitude != 0 || location.longitude != 0 || location.quality == .simulated else {
            throw .invalid("exactly 0°, 0° is what a source says that has no position; send \"reportProblem\" instead")
        }
    }

    private mutating func readMeasures(_ fields: Fields) throws(LocationError) {
        func number(_ name: String, _ unit: String, _ range: ClosedRange<Double>) throws(LocationError) -> Double? {
            let expected = "a number of \(unit) from \(Int(range.lowerBound)) to \(Int(range.upperBound))"
            return try fields.value(name, expected, where: range.contains)
        }
        let accuracy: Double = try fields.required("horizontalAccuracy", "a number of metres from 0.001 to 1000000") {
            (0.001...1e6).contains($0)
        }
        location.horizontalAccuracy = accuracy
        location.altitude = try number("altitude", "metres", -1e5...1e8)
        location.ellipsoidalAltitude = try number("ellipsoidalAltitude", "metres", -1e5...1e8)
        location.verticalAccuracy = try number("verticalAccuracy", "metres", 0...1e6)
        location.speed = try number("speed", "m/s", 0...1e5)
        location.speedAccuracy = try number("speedAccuracy", "m/s", 0...1e5)
        location.course = try number("course", "degrees", 0...360).map { $0 == 360 ? 0 : $0 }
        location.courseAccuracy = try number("courseAccuracy", "degrees", 0...360)
        location.correctionAge = try number("correctionAge", "seconds", 0...86_400)
        location.floor = try fields.floor()
    }

    private mutating func readGrade(_ fields: Fields) throws(LocationError) {
        location.quality = try fields.value(
            "quality", "one of " + Self.qualities.map(\.rawValue).joined(separator: ", "),
            where: Self.qualities.contains)
        location.satellites = try fields.value("satellites", "a whole number up to 1000") { (0...1000).contains($0) }
        location.dateAssumed = try fields.flag("dateAssumed") == true ? true : nil
        guard fields.has("dilution") else { return }
        let dilution = try fields.object("dilution", #"an object with "horizontal", "vertical" or "position""#)
        try dilution.allow(only: ["horizontal", "vertical", "position"])
        func part(_ name: String) throws(LocationError) -> Double? {
            try dilution.value(name, "a number above 0 and up to 1000000") { $0 > 0 && $0 <= 1e6 }
        }
        location.dilution = Location.Dilution(
            horizontal: try part("horizontal"), vertical: try part("vertical"), position: try part("position"))
    }
}

extension Fields {
    func floor() throws(LocationError) -> Int? {
        let floors = ProvidedLocation.possibleFloors
        return try value(
            "floor", "a whole number from \(floors.lowerBound) to \(floors.upperBound)", where: floors.contains)
    }
}
