import Geofencing
import LocationModel
import LocationProtocol

/// The requests about regions.
extension LocationService {
    /// Bounds the memory that one user's flood of changes holds, and the time that their completion takes on the loop.
    private static let mostUnstoredChanges = 2000

    /// Changes to different regions share a commit. Everything else waits for them, and so takes effect in order.
    func mustWait(_ request: Request, from session: Session) -> Bool {
        let identifier: String
        switch request {
        case .addRegion(let region): identifier = region.identifier
        case .removeRegion(let name): identifier = name
        default: return session.unstoredChanges > 0
        }
        let (catalog, user) = (regions.catalog, session.principal.user)
        return catalog.isChanging(identifier, of: user) || catalog.pendingChanges(of: user) >= Self.mostUnstoredChanges
    }

    func addRegion(_ region: Region, _ address: ReplyAddress, _ session: Session) throws(LocationError) {
        guard region.polygons != nil else { return try add(region, boundary: Boundary(region.shape), address, session) }
        session.suspend()
        background.run {
            Result { () throws(LocationError) in try Boundary(region.shape, limitsCrossings: true) }
        } then: { [self] in
            finishAdding(region, boundary: $0, address, session)
        }
    }

    func listRegions(after: String?, limit: Int, for session: Session) -> Reply {
        var page = regions.catalog.list(for: session.client, after: after, count: limit + 1)
        for index in page.indices {
            if !session.permission.isEnabled { page[index].state = .unknown }
            let slot = try? regions.catalog.slot(of: page[index].region.identifier, for: session.client)
            page[index].blindness = slot.flatMap(regions.blindnessReason)
        }
        return .regions(Array(page.prefix(limit)), hasMore: page.count > limit)
    }

    /// While the polygon was prepared, the client may have left or lost its permission, and another connection of
    /// the same user may have begun to change the same region.
    private func finishAdding(
        _ region: Region, boundary: Result<Boundary, LocationError>, _ address: ReplyAddress, _ session: Session
    ) {
        guard sessions[session.number] != nil else { return }
        guard !regions.catalog.isChanging(region.identifier, of: session.principal.user) else {
            return regions.afterNextChange { [self] in finishAdding(region, boundary: boundary, address, session) }
        }
        do throws(LocationError) {
            if let refusal = session.permission.refusal(of: .addRegion(region)) { throw error(refusal, for: session) }
            try add(region, boundary: boundary.get(), address, session)
        } catch {
            session.reply(.error(error), to: address)
        }
        session.resume()
    }

    private func add(_ region: Region, boundary: Boundary, _ address: ReplyAddress, _ session: Session)
        throws(LocationError)
    {
        try regions.change(for: session, address) { catalog throws(LocationError) in
            try catalog.add(region, boundary: boundary, for: session.client)
        }
    }
}
