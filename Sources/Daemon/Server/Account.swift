import LocationModel
import LocationProtocol
import Storage

/// What one Unix user holds, counted against the limits.
final class Account {
    let user: UInt32
    var connections = 0
    var unfinishedBytes = 0
    var waitingLocationRequests = 0
    var unstoredChanges = 0
    private var regions = 0
    private var vertices = 0

    init(user: UInt32) { self.user = user }

    var owner: Owner { Owner(user: user) }
    var isUnused: Bool { connections == 0 && regions == 0 && unstoredChanges == 0 }

    func checkRoom(for region: Region, replacing old: Region?) throws(LocationError) {
        guard old != nil || regions < Limits.regionsPerUser else {
            throw LocationError(
                .limitExceeded, "one user may have at most \(Limits.regionsPerUser) regions; remove some")
        }
        guard vertices + region.vertexCount - (old?.vertexCount ?? 0) <= Limits.verticesPerUser else {
            throw LocationError(
                .limitExceeded,
                "one user's polygons may have at most \(Limits.verticesPerUser) vertices; simplify or remove some")
        }
    }

    func count(_ region: Region, sign: Int) {
        regions += sign
        vertices += sign * region.vertexCount
    }
}

extension Region {
    fileprivate var vertexCount: Int { polygons?.lazy.flatMap(\.rings).reduce(0) { $0 + $1.count - 1 } ?? 0 }
}
