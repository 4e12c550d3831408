import Geodesy
import LocationModel
import LocationProtocol

/// Carries out requests.
extension Server: SwitchboardDelegate {
    /// Bounds the memory that a flood of changes holds, and the time that their completion takes on the loop.
    private static let mostUnstoredChanges = 2000

    func handle(_ line: RequestLine, from connection: Connection) -> Bool {
        do throws(LocationError) {
            let request = try line.request.get()
            try checkPermission(for: request, from: connection)
            guard !mustWait(request, from: connection) else {
                afterNextCommit { [self] in switchboard.needsTurn(connection) }
                return false
            }
            try perform(request, address: line.address, from: connection)
        } catch {
            connection.reply(line.address.error(error))
        }
        return true
    }

    func permission(of peer: Credentials) -> Permission { access.policy.permission(of: peer) }

    func drained(_ connection: Connection) {
        for feed in journals.values { feed.drained(connection) }
    }

    func closed(_ connection: Connection) {
        for topic in connection.topics { unsubscribe(connection, from: topic) }
        for outlet in [precise, approximate] {
            outlet.requests.cancel(connection, with: LocationError(.locationUnknown, "the connection has ended"))
        }
        regions.removeTransientRegions(of: connection)
        calibrations.cancel(connection, because: "the connection has ended")
        updateDemand()
    }

    /// Changes to different regions share a commit. Everything else waits for them, and so takes effect in order.
    private func mustWait(_ request: Request, from connection: Connection) -> Bool {
        let identifier: String
        switch request {
        case .addRegion(let region): identifier = region.identifier
        case .removeRegion(let name): identifier = name
        default: return connection.unstoredChanges > 0
        }
        return regions.isChanging(identifier, for: connection)
            || connection.account.unstoredChanges >= Self.mostUnstoredChanges
    }

    private func perform(_ request: Request, address: ReplyAddress, from connection: Connection) throws(LocationError) {
        switch request {
        case .subscribe(let topic, let options):
            let topics = topic.map { [$0] } ?? Topic.usual.filter(connection.permission.allows)
            connection.reply(
                address.reply { json in
                    json.key("topics")
                    json.array(topics) { $0.string($1.rawValue) }
                    json.member("sequence", connection.permission.isAlwaysAndPrecise ? store.newestSequence : nil)
                })
            for each in topics { subscribe(connection, to: each, options: options, isExplicit: topic != nil) }
            updateDemand()
        case .unsubscribe(let topic):
            for each in topic.map({ [$0] }) ?? connection.topics { unsubscribe(connection, from: each) }
            connection.reply(address.reply())
            updateDemand()
        case .getLocation(let accuracy, let maximumAge, let timeout):
            try locate(connection, address, accuracy: accuracy, maximumAge: maximumAge, timeout: timeout) {
                location, json in
                json.member("location") { $0.members(of: location) }
            }
        case .distance(let start?, let end):
            connection.reply(address.reply { $0.members(of: Geodesic(from: start, to: end)) })
        case .distance(nil, let end):
            try locate(connection, address, accuracy: nil, maximumAge: 5, timeout: 10) { here, json in
                json.members(of: Geodesic(from: here.coordinate, to: end))
            }
        case .calibrateHeading:
            try calibrations.start(for: connection, address: address)
        case .requestAuthorization(let level, let purpose):
            access.note(AccessWish(level: level, purpose: purpose), of: connection.account.user)
            connection.reply(address.reply { $0.member("authorization", connection.permission.authorization.rawValue) })
        case .listAccess:
            let entries = access.entries(connected: switchboard.connections.values.map(\.credentials))
            connection.reply(
                address.reply { json in
                    json.key("users")
                    json.array(entries) { json, entry in json.object { $0.members(of: entry) } }
                })
        case .setAccess(let user, let authorization, let isApproximate):
            try changeAccess(connection, address) { answer throws(LocationError) in
                try access.decide(authorization, isApproximate: isApproximate, for: user, then: answer)
            }
        case .setLocationServicesEnabled(let isEnabled):
            try changeAccess(connection, address) { access.setEnabled(isEnabled, then: $0) }
        case .getStatus:
            connection.reply(address.reply { $0.members(of: status(for: connection)) })
        case .addRegion(let region):
            try addRegion(region, address: address, from: connection)
        case .removeRegion(let identifier):
            try removeRegion(identifier, address: address, from: connection)
        case .listRegions(let after, let limit):
            connection.reply(address.reply { listRegions(after: after, limit: limit, for: connection, into: &$0) })
        case .getRegionState(let identifier):
            let state = try regions.state(of: identifier, for: connection)
            connection.reply(address.reply { $0.member("state", state.rawValue) })
        }
    }

    private func locate(
        _ connection: Connection, _ address: ReplyAddress, accuracy: Double?, maximumAge: Double, timeout: Double,
        answer: @escaping (Location, inout JSONWriter) -> Void
    ) throws(LocationError) {
        let outlet = outlet(for: connection)
        try outlet.requests.add(
            connection, address: address, recent: outlet.recent(maximumAge: maximumAge), desiredAccuracy: accuracy,
            timeout: timeout, answer: answer)
        // A client that polls is using the source even while the last fix will do.
        prolongLinger()
    }

    private func subscribe(_ connection: Connection, to topic: Topic, options: SubscriptionOptions, isExplicit: Bool) {
        switch topic {
        case .location:
            outlet(for: connection).subscribe(connection, options: options)
        case .heading:
            headings.subscribe(connection, options: options, isExplicit: isExplicit)
        case .region:
            journals[topic]?.subscribe(connection, since: options.since) { [self] in
                lookout.greet(connection, since: options.since)
            }
        case .significantChange, .visit:
            journals[topic]?.subscribe(connection, since: options.since)
        case .satellites:
            satellites.add(connection, state: ())
        case .status:
            statuses.subscribe(connection, interval: options.interval)
        }
    }

    func unsubscribe(_ connection: Connection, from topic: Topic) {
        switch topic {
        case .location:
            (precise.feed.subscribers[connection] == nil ? approximate : precise).feed.subscribers.remove(connection)
        case .heading: headings.unsubscribe(connection)
        case .region, .significantChange, .visit: journals[topic]?.subscribers.remove(connection)
        case .satellites: satellites.remove(connection)
        case .status: statuses.subscribers.remove(connection)
        }
    }
}

extension JSONWriter {
    fileprivate mutating func members(of path: Geodesic) {
        member("distance", path.distance, decimals: 6)
        member("bearing", direction: path.bearing, decimals: 9)
    }
}
