import LocationModel
import LocationProtocol

/// What each user's regions take, counted against the limits.
package struct Quotas {
    package struct Usage: Sendable, Equatable {
        package let regions: Int
        package let vertices: Int

        package init(regions: Int, vertices: Int) { (self.regions, self.vertices) = (regions, vertices) }

        package static let zero = Usage(regions: 0, vertices: 0)

        package static func + (left: Usage, right: Usage) -> Usage {
            Usage(regions: left.regions + right.regions, vertices: left.vertices + right.vertices)
        }

        package static func - (left: Usage, right: Usage) -> Usage {
            Usage(regions: left.regions - right.regions, vertices: left.vertices - right.vertices)
        }
    }

    private var byUser: [UInt32: Usage] = [:]

    package init() {}

    /// A user who is over a limit may still make a change that takes no more.
    package func checkRoom(for change: Usage, of user: UInt32) throws(LocationError) {
        let after = (byUser[user] ?? .zero) + change
        guard change.regions <= 0 || after.regions <= Limits.regionsPerUser else {
            throw LocationError(
                .limitExceeded, "one user may have at most \(Limits.regionsPerUser) regions; remove some")
        }
        guard change.vertices <= 0 || after.vertices <= Limits.verticesPerUser else {
            throw LocationError(
                .limitExceeded,
                "one user's polygons may have at most \(Limits.verticesPerUser) vertices; simplify or remove some")
        }
    }

    package mutating func charge(_ change: Usage, to user: UInt32) {
        let after = (byUser[user] ?? .zero) + change
        byUser[user] = after == .zero ? nil : after
    }

    package mutating func refund(_ change: Usage, to user: UInt32) { charge(.zero - change, to: user) }
}
