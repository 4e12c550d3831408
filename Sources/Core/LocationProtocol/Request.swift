import LocationModel

/// What a client asks for, validated.
package enum Request: Sendable, Equatable {
    case subscribe(Topic?, SubscriptionOptions)
    case unsubscribe(Topic?)
    case getLocation(desiredAccuracy: Double?, maximumAge: Double, timeout: Double)
    case getStatus
    case addRegion(Region)
    case removeRegion(identifier: String)
    case listRegions(after: String?, limit: Int)
    case getRegionState(identifier: String)
    case listAlarms
    case acknowledgeAlarm(identifier: String)
    case getHistory(HistoryQuery)
    /// Nil keeps the days as they are.
    case setHistory(isEnabled: Bool, keepDays: Double?)
    case eraseHistory(TimeSpan)
    case distance(from: Coordinate?, to: Coordinate)
    case calibrateHeading
    case requestAuthorization(AuthorizationLevel, purpose: String?)
    case listAccess
    case setAccess(user: UInt32, Authorization, approximate: Bool)
    case setUnitAccess(unit: String, Authorization, approximate: Bool)
    case setLocationServicesEnabled(Bool)
    case identify(Identity)
    case listApplications
    case setApplicationAccess(application: String, ApplicationAccess)
    case sendCorrections([UInt8])
    case provide(name: String)
    case reportLocation(ProvidedLocation)
    case reportProblem(reason: String)

    package enum Operation: String, CaseIterable, Sendable {
        case subscribe, unsubscribe, getLocation, getStatus, addRegion, removeRegion, listRegions, getRegionState
        case distance, calibrateHeading, requestAuthorization, listAccess, setAccess, setLocationServicesEnabled
        case listAlarms, acknowledgeAlarm, getHistory, setHistory, eraseHistory
        case setUnitAccess, identify, listApplications, setApplicationAccess, sendCorrections
        case provide, reportLocation, reportProblem
    }

    init(_ operation: Operation, _ fields: Fields) throws(LocationError) {
        func allow(_ names: [String]) throws(LocationError) { try fields.allow(only: ["op", "id"] + names) }
        switch operation {
        case .subscribe:
            let topic = try fields.topic()
            let options = (topic.map { [$0] } ?? Topic.usual).flatMap(\.options)
            for other in Topic.allCases {
                if let stray = other.options.first(where: { fields.has($0) && !options.contains($0) }) {
                    throw .invalid("\"\(stray)\" is an option of another topic; give \"topic\":\"\(other)\"")
                }
            }
            try allow(["topic"] + options)
            var chosen = try SubscriptionOptions(fields)
            if topic == .proximity { chosen.identifier = try fields.identifier() }
            self = .subscribe(topic, chosen)
        case .unsubscribe:
            try allow(["topic"])
            self = .unsubscribe(try fields.topic())
        case .getLocation:
            try allow(["desiredAccuracy", "maximumAge", "timeout"])
            self = .getLocation(
                desiredAccuracy: try fields.desiredAccuracy(),
                maximumAge: try fields.amount("maximumAge", of: "seconds") ?? 2,
                timeout: try fields.amount("timeout", of: "seconds") ?? 30)
        case .getStatus:
            try allow([])
            self = .getStatus
        case .calibrateHeading:
            try allow([])
            self = .calibrateHeading
        case .requestAuthorization:
            try allow(["level", "purpose"])
            self = .requestAuthorization(
                try fields.value("level", "whenInUse or always") { $0 == .whenInUse || $0 == .always } ?? .whenInUse,
                purpose: try fields.value("purpose", "a string of up to \(Limits.purposeBytes) bytes") {
                    $0.utf8.count <= Limits.purposeBytes
                })
        case .listAccess:
            try allow([])
            self = .listAccess
        case .setAccess:
            try allow(["user", "authorization", "approximate"])
            self = .setAccess(
                user: try fields.required("user", "a uid"), try fields.decision(),
                approximate: try fields.flag("approximate") ?? false)
        case .setUnitAccess:
            try allow(["unit", "authorization", "approximate"])
            self = .setUnitAccess(
                unit: try fields.required(
                    "unit", "a system service, such as tracker.service", where: UnitEntry.isService),
                try fields.decision(), approximate: try fields.flag("approximate") ?? false)
        case .identify:
            try allow(Identity.fieldNames)
            self = .identify(try Identity(fields))
        case .listApplications:
            try allow([])
            self = .listApplications
        case .setApplicationAccess:
            try allow(["application", "access"])
            self = .setApplicationAccess(
                application: try fields.application(), try fields.required("access", "allowed, approximate or denied"))
        case .sendCorrections:
            try allow(["data"])
            self = .sendCorrections(try fields.bytes("data", upTo: Limits.correctionBytes))
        case .provide:
            try allow(["name"])
            self = .provide(name: try fields.required("name", "the NAME of the source provider:NAME") { !$0.isEmpty })
        case .reportLocation:
            try allow(["location", "validFor"])
            self = .reportLocation(try ProvidedLocation(fields))
        case .reportProblem:
            try allow(["reason"])
            self = .reportProblem(reason: try fields.required("reason", "a text of up to 1024 bytes") { !$0.isEmpty })
        case .setLocationServicesEnabled:
            try allow(["enabled"])
            self = .setLocationServicesEnabled(try fields.required("enabled", "true or false"))
        case .addRegion:
            try allow(Region.fieldNames)
            self = .addRegion(try Region(fields))
        case .removeRegion:
            try allow(["identifier"])
            self = .removeRegion(identifier: try fields.identifier())
        case .listRegions:
            try allow(["after", "limit"])
            let limit: Int? = try fields.value("limit", "a whole number above 0") { $0 > 0 }
            self = .listRegions(
                after: try fields.value("after", "the \"next\" of an earlier reply"),
                limit: min(limit ?? 1000, Limits.regionsPerPage))
        case .getRegionState:
            try allow(["identifier"])
            self = .getRegionState(identifier: try fields.identifier())
        case .listAlarms:
            try allow([])
            self = .listAlarms
        case .acknowledgeAlarm:
            try allow(["identifier"])
            self = .acknowledgeAlarm(identifier: try fields.identifier())
        case .getHistory:
            try allow(HistoryQuery.fieldNames)
            self = .getHistory(try HistoryQuery(fields))
        case .setHistory:
            try allow(["enabled", "keepDays"])
            self = .setHistory(
                isEnabled: try fields.required("enabled", "true or false"),
                keepDays: try fields.value("keepDays", "a number of days above 0 and up to \(Int(Limits.historyDays))")
                {
                    $0 > 0 && $0 <= Limits.historyDays
                })
        case .eraseHistory:
            try allow(["from", "to"])
            self = .eraseHistory(try TimeSpan(fields))
        case .distance:
            try allow(["from", "to"])
            self = .distance(from: fields.has("from") ? try fields.point("from") : nil, to: try fields.point("to"))
        }
    }
}

package struct SubscriptionOptions: Sendable, Equatable {
    /// Metres; nil passes all.
    package var desiredAccuracy: Double?
    package var distanceFilter = 0.0
    package var minimumInterval = 0.0
    /// Takes the fixes that others cause, and opens no source.
    package var isPassive = false
    package var headingFilter = 1.0
    package var since: Int64?
    /// The regions to hear of; nil for all.
    package var identifiers: Set<String>?
    /// The region of `proximity`.
    package var identifier: String?
    package var interval: Double?

    package static let namedAccuracies: KeyValuePairs<String, Double?> = [
        "best": nil, "bestForNavigation": nil, "nearestTenMeters": 10, "hundredMeters": 100, "kilometer": 1000,
        "threeKilometers": 3000,
    ]

    package init() {}

    init(_ fields: Fields) throws(LocationError) {
        desiredAccuracy = try fields.desiredAccuracy()
        distanceFilter = try fields.amount("distanceFilter", of: "metres") ?? 0
        minimumInterval = try fields.amount("minimumInterval", of: "seconds") ?? 0
        isPassive = try fields.flag("passive") ?? false
        headingFilter =
            try fields.value("headingFilter", "a number of degrees from 0 to 180") { (0...180).contains($0) } ?? 1
        since = try fields.value("since", "a sequence number, 0 or more") { $0 >= 0 }
        identifiers = try fields.identifiers()
        interval = try fields.value("interval", "a number of seconds from 0.1 to 1e9") { (0.1...1e9).contains($0) }
    }
}

extension Fields {
    fileprivate func topic() throws(LocationError) -> Topic? {
        let expected = "one of " + Topic.allCases.map(\.rawValue).joined(separator: ", ")
        let name: String? = try value("topic", expected) { Topic(rawValue: $0) != nil }
        return name.flatMap(Topic.init)
    }

    fileprivate func decision() throws(LocationError) -> Authorization {
        let choices: [Authorization] = [.notDetermined, .denied, .authorizedWhenInUse, .authorizedAlways]
        return try required(
            "authorization", "one of " + choices.map(\.rawValue).joined(separator: ", "), where: choices.contains)
    }

    fileprivate func desiredAccuracy() throws(LocationError) -> Double? {
        let named = SubscriptionOptions.namedAccuracies
        if let name: String = try? value("desiredAccuracy", ""), let entry = named.first(where: { $0.key == name }) {
            return entry.value
        }
        return try value("desiredAccuracy", "metres above 0, or one of " + named.map(\.key).joined(separator: ", ")) {
            $0 > 0
        }
    }

    fileprivate func point(_ name: String) throws(LocationError) -> Coordinate {
        let point = try object(name, "an object with \"latitude\" and \"longitude\"")
        try point.allow(only: ["latitude", "longitude"])
        return try point.coordinate()
    }
}
