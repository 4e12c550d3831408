/// The pauses between attempts. Each is twice the last, less a random part, so that a fleet does not return at once.
package struct Backoff {
    private static let jitter = 0.75...1.0

    private let seconds: ClosedRange<Double>
    private var upcoming: Double

    package init(seconds: ClosedRange<Double>) { (self.seconds, upcoming) = (seconds, seconds.lowerBound) }

    package mutating func next() -> Double {
        defer { upcoming = min(upcoming * 2, seconds.upperBound) }
        return upcoming * .random(in: Self.jitter)
    }

    package mutating func reset() { upcoming = seconds.lowerBound }
}
