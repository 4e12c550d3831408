import Geofencing
import LocationModel
import LocationProtocol

/// The requests about regions.
extension Server {
    private static let longestPage = 512 << 10

    func addRegion(_ region: Region, address: ReplyAddress, from connection: Connection) throws(LocationError) {
        guard region.polygons != nil else {
            return try add(region, boundary: Boundary(region.shape), address, connection)
        }
        connection.suspend()
        parser.run {
            Result { () throws(LocationError) in try Boundary(region.shape) }
        } then: { [self] boundary in
            whenSettled(region.identifier, for: connection) { [self] in
                do throws(LocationError) {
                    if !connection.isClosed { try add(region, boundary: boundary.get(), address, connection) }
                } catch {
                    connection.reply(address.error(error))
                }
                connection.endSuspension()
            }
        }
    }

    func removeRegion(_ identifier: String, address: ReplyAddress, from connection: Connection) throws(LocationError) {
        try changing(connection, address) { answer throws(LocationError) in
            try regions.remove(identifier, for: connection, then: answer)
        }
    }

    func listRegions(after: String?, limit: Int, for connection: Connection, into json: inout JSONWriter) {
        let slots = regions.slots(for: connection, after: after, count: limit + 1)
        var listed = 0
        json.key("regions")
        json.array(slots.prefix(limit), stoppingAt: Self.longestPage) { json, slot in
            guard let region = regions.monitor[slot], let keeper = regions.keepers[slot] else { return }
            listed += 1
            json.object { json in
                json.members(of: region)
                json.member("state", (access.isEnabled ? regions.monitor.state(of: slot) : .unknown).rawValue)
                if case .stored(_, .everyone) = keeper { json.member("configured", true) }
            }
        }
        if listed < slots.count, listed > 0 {
            json.member("next", regions.monitor[slots[listed - 1]]?.identifier)
        }
    }

    private func add(_ region: Region, boundary: Boundary, _ address: ReplyAddress, _ connection: Connection)
        throws(LocationError)
    {
        try changing(connection, address) { answer throws(LocationError) in
            try regions.add(region, boundary: boundary, for: connection, then: answer)
        }
    }

    private func changing(
        _ connection: Connection, _ address: ReplyAddress,
        _ change: (@escaping (LocationError?) -> Void) throws(LocationError) -> Void
    ) throws(LocationError) {
        func count(_ step: Int) {
            connection.unanswered += step
            connection.unstoredChanges += step
            connection.account.unstoredChanges += step
        }
        count(1)
        do {
            try change { [self] error in
                count(-1)
                connection.reply(error.map(address.error) ?? address.reply())
                updateDemand()
            }
        } catch {
            count(-1)
            throw error
        }
    }

    /// Another connection of the same user may be changing the same region.
    private func whenSettled(_ identifier: String, for connection: Connection, _ work: @escaping () -> Void) {
        guard regions.isChanging(identifier, for: connection) else { return work() }
        afterNextCommit { [self] in whenSettled(identifier, for: connection, work) }
    }
}
