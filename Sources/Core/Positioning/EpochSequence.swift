/// Tells from a message's time whether it belongs to the current epoch, to one that is over, or to a new one.
@usableFromInline
package struct EpochSequence: Sendable {
    @usableFromInline
    package enum Placement: Sendable { case current, past, new }

    /// Messages round one instant to different digits, so times this close are one epoch.
    @usableFromInline package static let toleranceInMilliseconds = 10
    /// At 100 Hz that tolerance would join two epochs, so a stream with a period up to this one gets a smaller one.
    @usableFromInline package static let fastPeriodInMilliseconds = 20
    @usableFromInline package static let fastToleranceInMilliseconds = 4
    /// How far one protocol of a receiver can lag behind another.
    private static let longestLagInMilliseconds = 2000

    /// Milliseconds from the current epoch to each of the four before it. At first they match no time.
    private var past = SIMD4<Int>(repeating: .min / 2)
    private var isFast = false

    package init() {}

    /// Whether one time of day is that of an earlier epoch than another's.
    package static func isBefore(_ earlier: Int, _ later: Int) -> Bool {
        millisecondsApart(earlier, later) > toleranceInMilliseconds
    }

    /// Whether one time of day is that of an epoch just before another's, and not that of another clock.
    package static func isShortlyBefore(_ earlier: Int, _ later: Int) -> Bool {
        (toleranceInMilliseconds + 1...longestLagInMilliseconds).contains(millisecondsApart(earlier, later))
    }

    /// Places a time that is `step` milliseconds after the current epoch's. A new epoch becomes the current one.
    package mutating func place(step: Int) -> Placement {
        let tolerance = isFast ? Self.fastToleranceInMilliseconds : Self.toleranceInMilliseconds
        if abs(step) <= tolerance { return .current }
        if past.indices.contains(where: { abs(past[$0] - step) <= tolerance }) { return .past }
        past = SIMD4(-step, past[0] - step, past[1] - step, past[2] - step)
        isFast = abs(step) <= Self.fastPeriodInMilliseconds
        return .new
    }
}

/// From one time of day to another, the shorter way round midnight.
@inlinable package func millisecondsApart(_ start: Int, _ end: Int) -> Int {
    let day = max(start, end) >= 86_400_000 ? 86_401_000 : 86_400_000
    let apart = end - start
    return abs(apart) > day / 2 ? apart - apart.signum() * day : apart
}
