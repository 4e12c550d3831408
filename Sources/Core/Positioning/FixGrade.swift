import LocationModel

/// What an epoch is worth when receivers or sources are compared.
@usableFromInline
package enum FixGrade: Comparable, Sendable {
    /// A poor fix is reckoned, or too inaccurate to watch regions by.
    case void, poor, usable

    @usableFromInline package static let worstUsableAccuracyInMeters = 50.0

    package init(_ location: borrowing Location) {
        self = location.isMeasured && location.assumedAccuracy <= Self.worstUsableAccuracyInMeters ? .usable : .poor
    }
}
