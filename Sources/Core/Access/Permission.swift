import LocationModel
import LocationProtocol

/// What one principal may have.
package struct Permission: Sendable, Equatable {
    /// Whom the deciding rule is about. A refusal names the cure by it.
    package enum Subject: Sendable, Equatable {
        case user
        case otherUser(UInt32)
        case unit(String)
        case application(String)
    }

    package var authorization = Authorization.notDetermined
    package var isApproximate = false
    /// Root and the daemon's own user, who decide for the others.
    package var isAdministrator = false
    /// False while location services are switched off, for everybody.
    package var isEnabled = true
    package var mayCorrect = false
    package var mayProvide = false
    /// Whether it may ask on behalf of other users.
    package var isDelegate = false
    package var isApplication = false
    package var subject = Subject.user

    package var isAuthorized: Bool { authorization == .authorizedAlways || authorization == .authorizedWhenInUse }
    package var isPrecise: Bool { isAuthorized && !isApproximate }
    /// Stored regions, their alarms, the journal and calibration.
    package var isAlwaysAndPrecise: Bool { isPrecise && authorization == .authorizedAlways }
    package var allowsCalibration: Bool { isAlwaysAndPrecise && isEnabled }

    mutating func narrow(to other: Permission) {
        guard isAuthorized else { return }
        if !other.isAuthorized || (other.isApproximate && !isApproximate) { subject = other.subject }
        if other.authorization != .authorizedAlways {
            if authorization == .authorizedAlways, !isApproximate { subject = other.subject }
            authorization = other.authorization
        }
        isApproximate = isApproximate || other.isApproximate
    }

    package func allows(_ topic: Topic) -> Bool {
        switch topic {
        case .status: true
        case .location: isEnabled && isAuthorized
        case .heading, .satellites, .region, .proximity: isEnabled && isPrecise
        case .significantChange, .visit, .alarm: isEnabled && isAlwaysAndPrecise
        }
    }

    /// Nil if the request is allowed.
    package func refusal(of request: Request) -> Refusal? {
        func require(_ isAllowed: Bool, _ what: String, code: LocationError.Code = .denied) -> Refusal? {
            isAllowed ? nil : .lacking(what, code: code, self)
        }
        switch request {
        case .getStatus, .unsubscribe, .requestAuthorization, .identify, .distance(_?, _):
            return nil
        case .subscribe(let topic, let options):
            return refusal(of: topic ?? .location) ?? require(options.since == nil || isAlwaysAndPrecise, "the journal")
        case .getLocation, .distance:
            return require(allows(.location), "the location")
        case .addRegion(let region):
            return require(
                isEnabled && (region.persistent ? isAlwaysAndPrecise : isPrecise),
                isPrecise ? "stored regions (\"persistent\":false would do)" : "regions", code: .regionMonitoringDenied)
        case .removeRegion, .listRegions:
            return require(isPrecise, "regions", code: .regionMonitoringDenied)
        case .getRegionState:
            return require(isPrecise && isEnabled, "regions", code: .regionMonitoringDenied)
        case .listAlarms, .acknowledgeAlarm:
            return require(isAlwaysAndPrecise, "alarms")
        case .getHistory:
            return require(isAlwaysAndPrecise && isEnabled, "the history")
        case .setHistory, .eraseHistory:
            return isAdministrator ? nil : .onlyRootKeepsHistory
        case .calibrateHeading:
            return require(allowsCalibration, "calibration")
        case .sendCorrections:
            return mayCorrect ? nil : .notNamed(key: "corrections", to: "send corrections")
        case .provide, .reportLocation, .reportProblem:
            return mayProvide ? nil : .notNamed(key: "providers", to: "provide a location")
        case .listApplications:
            return isApplication ? .isApplication : nil
        case .setApplicationAccess:
            return isApplication ? .isApplication : require(isAuthorized, "the location")
        case .listAccess, .setAccess, .setUnitAccess, .setLocationServicesEnabled:
            return isAdministrator ? nil : .notAdministrator
        }
    }

    package func refusal(of topic: Topic) -> Refusal? {
        allows(topic) ? nil : .lacking("the topic \(topic)", code: .denied, self)
    }
}
