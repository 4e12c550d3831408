import FoundationEssentials
import LocationModel

extension Request {
    package func line(id: Int?) throws(LocationError) -> [UInt8] {
        // JSON has no such numbers, and leaving one out would silently switch a filter off.
        if let number = numbers.lazy.compactMap(\.self).first(where: { !$0.isFinite }) {
            throw .invalid("\(number) is not a value that locationd can use; give finite numbers")
        }
        let line = JSONWriter.line { json in
            write(to: &json)
            json.member("id", id)
        }
        guard line.count <= Limits.requestBytes else {
            throw LocationError(
                .limitExceeded, "a request may have at most \(Limits.requestBytes) bytes; simplify the shape")
        }
        return line
    }

    private var numbers: [Double?] {
        func parts(_ point: Coordinate?) -> [Double?] { [point?.latitude, point?.longitude] }
        switch self {
        case .subscribe(_, let options):
            return [
                options.desiredAccuracy, options.distanceFilter, options.minimumInterval, options.headingFilter,
                options.interval,
            ]
        case .getLocation(let desiredAccuracy, let maximumAge, let timeout):
            return [desiredAccuracy, maximumAge, timeout]
        case .addRegion(let region):
            let corners = (region.polygons ?? []).flatMap(\.rings).joined().flatMap(parts)
            let amounts = [
                region.circle?.radius, region.margin, region.confirmTime, region.dwellTime, region.requiredAccuracy,
                region.blindTime, region.snoozeTime,
            ]
            return amounts + parts(region.circle?.center) + corners
        case .distance(let from, let to):
            return parts(from) + parts(to)
        case .setHistory(_, let keepDays):
            return [keepDays]
        case .reportLocation(let report):
            return parts(report.location.coordinate) + [report.location.horizontalAccuracy, report.validFor]
        case .unsubscribe, .getStatus, .removeRegion, .listRegions, .getRegionState, .calibrateHeading,
            .requestAuthorization, .listAccess, .setAccess, .setLocationServicesEnabled, .listAlarms, .acknowledgeAlarm,
            .getHistory, .eraseHistory, .setUnitAccess, .identify, .listApplications, .setApplicationAccess,
            .sendCorrections, .provide, .reportProblem:
            return []
        }
    }

    private func write(to json: inout JSONWriter) {
        func start(_ operation: Operation) { json.member("op", operation.rawValue) }
        switch self {
        case .subscribe(let topic, let options):
            start(.subscribe)
            json.member("topic", topic?.rawValue)
            for topic in topic.map({ [$0] }) ?? Topic.usual { json.members(of: options, for: topic) }
        case .unsubscribe(let topic):
            start(.unsubscribe)
            json.member("topic", topic?.rawValue)
        case .getLocation(let desiredAccuracy, let maximumAge, let timeout):
            start(.getLocation)
            json.member("desiredAccuracy", desiredAccuracy)
            json.member("maximumAge", maximumAge)
            json.member("timeout", timeout)
        case .getStatus:
            start(.getStatus)
        case .calibrateHeading:
            start(.calibrateHeading)
        case .requestAuthorization(let level, let purpose):
            start(.requestAuthorization)
            json.member("level", level.rawValue)
            json.member("purpose", purpose)
        case .listAccess:
            start(.listAccess)
        case .setAccess(let user, let authorization, let approximate):
            start(.setAccess)
            json.member("user", Int64(user))
            json.member("authorization", authorization.rawValue)
            json.member("approximate", approximate)
        case .setUnitAccess(let unit, let authorization, let approximate):
            start(.setUnitAccess)
            json.members(of: UnitEntry(unit: unit, authorization: authorization, approximate: approximate))
        case .identify(let identity):
            start(.identify)
            json.members(of: identity)
        case .listApplications:
            start(.listApplications)
        case .setApplicationAccess(let application, let access):
            start(.setApplicationAccess)
            json.member("application", application)
            json.member("access", access.rawValue)
        case .sendCorrections(let bytes):
            start(.sendCorrections)
            json.member("data", Data(bytes).base64EncodedString())
        case .provide(let name):
            start(.provide)
            json.member("name", name)
        case .reportLocation(let report):
            start(.reportLocation)
            json.member("location") { $0.members(of: report.location) }
            json.member("validFor", report.validFor)
        case .reportProblem(let reason):
            start(.reportProblem)
            json.member("reason", reason)
        case .setLocationServicesEnabled(let isEnabled):
            start(.setLocationServicesEnabled)
            json.member("enabled", isEnabled)
        case .addRegion(let region):
            start(.addRegion)
            json.members(of: region)
        case .removeRegion(let identifier):
            start(.removeRegion)
            json.member("identifier", identifier)
        case .listRegions(let after, let limit):
            start(.listRegions)
            json.member("after", after)
            json.member("limit", limit)
        case .getRegionState(let identifier):
            start(.getRegionState)
            json.member("identifier", identifier)
        case .getHistory(let query):
            start(.getHistory)
            json.members(of: query.span)
            json.member("after", query.after?.description)
            json.member("limit", query.limit)
            json.member("identifier", query.identifier)
        case .setHistory(let isEnabled, let keepDays):
            start(.setHistory)
            json.member("enabled", isEnabled)
            json.member("keepDays", keepDays)
        case .eraseHistory(let span):
            start(.eraseHistory)
            json.members(of: span)
        case .listAlarms:
            start(.listAlarms)
        case .acknowledgeAlarm(let identifier):
            start(.acknowledgeAlarm)
            json.member("identifier", identifier)
        case .distance(let from, let to):
            start(.distance)
            if let from { json.point("from", from) }
            json.point("to", to)
        }
    }
}

extension JSONWriter {
    fileprivate mutating func members(of options: SubscriptionOptions, for topic: Topic) {
        switch topic {
        case .location:
            member("desiredAccuracy", options.desiredAccuracy)
            member("distanceFilter", options.distanceFilter)
            member("minimumInterval", options.minimumInterval)
            member("passive", options.isPassive ? true : nil)
        case .heading: member("headingFilter", options.headingFilter)
        case .region:
            member("since", options.since)
            if let identifiers = options.identifiers {
                key("identifiers")
                array(identifiers.sorted()) { $0.string($1) }
            }
        case .significantChange, .visit, .alarm: member("since", options.since)
        case .proximity: member("identifier", options.identifier)
        case .status: member("interval", options.interval)
        case .satellites: break
        }
    }

    fileprivate mutating func members(of identity: Identity) {
        member("application", identity.application)
        member("approximate", identity.isApproximate)
        guard let user = identity.user else { return }
        member("user", Int64(user))
        member("process", identity.process.map(Int64.init))
        key("groups")
        array(identity.groups) { $0.number(Double($1)) }
    }

    fileprivate mutating func point(_ name: StaticString, _ point: Coordinate) {
        member(name) { $0.members(of: point) }
    }
}
