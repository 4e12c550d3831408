/// Where the receiver is in relation to one region. Before the first fix it has no numbers.
public struct Proximity: Sendable, Hashable, Codable {
    public var identifier: String
    public var state: Region.State
    /// True while the region cannot be watched, so that the rest may be stale or wrong.
    public var blind: Bool
    /// Why it is blind.
    public var reason: String?
    /// Of the fix that the numbers come from.
    public var timestamp: Timestamp?
    /// Metres inside the boundary; negative outside.
    public var depth: Double?
    /// Metres past the boundary that a fix must lie just now to change the state.
    public var margin: Double?
    /// Metres, and degrees from true north, to the centre of a circle.
    public var distance: Double?
    public var bearing: Double?

    public init(identifier: String, state: Region.State) {
        (self.identifier, self.state, blind) = (identifier, state, false)
    }
}

extension Proximity: Identifiable {
    public var id: String { identifier }
}
