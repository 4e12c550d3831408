import LocationModel
import LocationProtocol

/// What one principal may have.
package struct Permission: Sendable, Equatable {
    package var authorization = Authorization.notDetermined
    package var isApproximate = false
    /// Root and the daemon's own user, who decide for the others.
    package var isAdministrator = false
    /// False while location services are switched off, for everybody.
    package var isEnabled = true

    package var isAuthorized: Bool { authorization == .authorizedAlways || authorization == .authorizedWhenInUse }
    package var isPrecise: Bool { isAuthorized && !isApproximate }
    /// Stored regions, their alarms, the journal and calibration.
    package var isAlwaysAndPrecise: Bool { isPrecise && authorization == .authorizedAlways }
    package var allowsCalibration: Bool { isAlwaysAndPrecise && isEnabled }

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
        case .getStatus, .unsubscribe, .requestAuthorization, .distance(_?, _):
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
        case .listAccess, .setAccess, .setLocationServicesEnabled:
            return isAdministrator ? nil : .notAdministrator
        }
    }

    package func refusal(of topic: Topic) -> Refusal? {
        allows(topic) ? nil : .lacking("the topic \(topic)", code: .denied, self)
    }
}
