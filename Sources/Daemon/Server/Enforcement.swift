import LocationModel
import LocationProtocol

/// Holds every request and subscription to the permissions.
extension Server {
    func allows(_ topic: Topic, to connection: Connection) -> Bool {
        connection.permission.allows(topic) && (access.isEnabled || topic == .status)
    }

    func checkPermission(for request: Request, from connection: Connection) throws(LocationError) {
        if access.noteMembership(of: connection.credentials) { updateDemand() }
        let permission = connection.permission
        func require(_ isAllowed: Bool, _ what: @autoclosure () -> String, code: LocationError.Code = .denied)
            throws(LocationError)
        {
            guard isAllowed else { throw access.refusal(of: what(), to: connection, code: code) }
        }
        switch request {
        case .getStatus, .unsubscribe, .requestAuthorization, .distance(_?, _):
            break
        case .subscribe(let topic, let options):
            try require(allows(topic ?? .location, to: connection), "the topic \(topic ?? .location)")
            try require(options.since == nil || permission.isAlwaysAndPrecise, "the journal")
        case .getLocation, .distance:
            try require(allows(.location, to: connection), "the location")
        case .addRegion(let region):
            let isAllowed = region.persistent ? permission.isAlwaysAndPrecise : permission.isPrecise
            try require(
                isAllowed && access.isEnabled,
                permission.isPrecise ? "stored regions (\"persistent\":false would do)" : "regions",
                code: .regionMonitoringDenied)
        case .removeRegion, .listRegions:
            try require(permission.isPrecise, "regions", code: .regionMonitoringDenied)
        case .getRegionState:
            try require(permission.isPrecise && access.isEnabled, "regions", code: .regionMonitoringDenied)
        case .calibrateHeading:
            try require(permission.isAlwaysAndPrecise && access.isEnabled, "calibration")
        case .listAccess, .setAccess, .setLocationServicesEnabled:
            guard permission.isAdministrator else {
                throw LocationError(.denied, "only root may see or change permissions; use sudo")
            }
        }
    }

    /// Sends the reply once the change is on disk, and enforces the change at once.
    func changeAccess(
        _ connection: Connection, _ address: ReplyAddress,
        _ change: (@escaping (LocationError?) -> Void) throws(LocationError) -> Void
    ) throws(LocationError) {
        try change { error in
            connection.reply(error.map(address.error) ?? address.reply())
            connection.endSuspension()
        }
        connection.suspend()
        enforcePermissions()
    }

    func enforcePermissions() {
        for connection in switchboard.connections.values { enforce(on: connection) }
        if !access.isEnabled { precise.forget() }
        updateDemand()
        summarize()
        statuses.publishChanges()
    }

    private func enforce(on connection: Connection) {
        let (before, oldOutlet) = (connection.permission, outlet(for: connection))
        connection.permission = access.policy.permission(of: connection.credentials)
        let after = connection.permission
        for topic in Topic.allCases where connection.topics.contains(topic) && !allows(topic, to: connection) {
            unsubscribe(connection, from: topic)
            connection.send(
                Events.error(access.refusal(of: "the topic \(topic)", to: connection), topic: topic), as: .event)
        }
        if !allows(.location, to: connection) || (after.isApproximate && !before.isApproximate) {
            for outlet in [precise, approximate] {
                outlet.requests.cancel(connection, with: access.refusal(of: "the exact location", to: connection))
            }
        }
        if oldOutlet !== outlet(for: connection), let options = oldOutlet.feed.subscribers[connection]?.state.options {
            oldOutlet.feed.subscribers.remove(connection)
            outlet(for: connection).subscribe(connection, options: options)
        }
        if !after.isPrecise { regions.removeTransientRegions(of: connection) }
        if !after.isAlwaysAndPrecise || !access.isEnabled {
            calibrations.cancel(connection, because: "the permission has ended")
        }
        // This ends any reading of the past.
        if before.isAlwaysAndPrecise != after.isAlwaysAndPrecise, connection.topics.contains(.region) {
            journals[.region]?.subscribe(connection, since: nil)
        }
    }
}
