import LocationModel

/// Some receivers fill an unknown position with zeros and still call it valid.
package struct ZeroPositionFilter: Sendable {
    /// Exactly 0°, 0° is believed if the last position was within this of it.
    private static let nearZeroInDegrees = 0.01

    private var isNearZero = false

    package init() {}

    package mutating func believes(_ coordinate: Coordinate) -> Bool {
        let distance = max(abs(coordinate.latitude), abs(coordinate.longitude))
        guard distance > 0 else { return isNearZero }
        isNearZero = distance <= Self.nearZeroInDegrees
        return true
    }
}
