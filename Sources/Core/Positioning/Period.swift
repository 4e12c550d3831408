/// The median of the last three intervals, which one gap or one burst cannot move.
struct Period {
    /// An interval is a gap if it is longer than both of these.
    private static let gapInSeconds = 10.0
    private static let gapInPeriods = 3.0

    private var intervals = SIMD3<Double>(repeating: 1)

    var seconds: Double { intervals.sum() - intervals.min() - intervals.max() }

    /// The longest interval that is no gap, in seconds.
    var longestInterval: Double { max(Self.gapInSeconds, Self.gapInPeriods * seconds) }

    mutating func note(_ interval: Double) { intervals = SIMD3(interval, intervals.x, intervals.y) }

    /// Takes the first interval. The period is `estimate`, which may be no longer, until there is a second.
    mutating func start(with interval: Double, estimate: Double) {
        intervals = SIMD3(interval, 1, estimate)
    }
}
