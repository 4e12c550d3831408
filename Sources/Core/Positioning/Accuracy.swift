import LocationModel

/// How a fix was made, from least to most trusted.
package enum FixQuality: Comparable, Sendable {
    case simulated, deadReckoning, standard, differential, rtkFloat, rtkFixed

    var word: Location.Quality {
        switch self {
        case .simulated: .simulated
        case .deadReckoning: .deadReckoning
        case .standard: .standard
        case .differential: .differential
        case .rtkFloat: .rtkFloat
        case .rtkFixed: .rtkFixed
        }
    }

    /// The 68% error for each unit of dilution.
    var metresPerDilution: Double {
        switch self {
        case .simulated, .standard: 4
        case .deadReckoning: 20
        case .differential: 2
        case .rtkFloat: 0.5
        case .rtkFixed: 0.025
        }
    }
}

package typealias Dilution = Location.Dilution

extension Dilution {
    package var isEmpty: Bool { horizontal == nil && vertical == nil && position == nil }

    package func filling(from other: Dilution) -> Dilution {
        Dilution(
            horizontal: horizontal ?? other.horizontal, vertical: vertical ?? other.vertical,
            position: position ?? other.position)
    }
}

/// A receiver's own estimate of its error, as 68% bounds in metres.
package struct ErrorEstimate: Sendable {
    /// The 68% radius of a round error is 1.51 σ, which is this much more than the root of its two variances.
    private static let roundErrorExcess = 0.068

    package var horizontal: Double?
    package var vertical: Double?

    package init(horizontal: Double?, vertical: Double?) {
        self.horizontal = horizontal
        self.vertical = vertical
    }

    /// From standard deviations along two horizontal axes at right angles, and upward.
    package init(deviations first: Double?, _ second: Double?, vertical: Double?) {
        self.vertical = vertical
        guard let first, let second else { return }
        // The 68% radius of a flat error is 0.99 σ. Interpolating from there to a round one is off by at most 3%.
        let roundness = min(first, second) / max(first, second)
        horizontal = (first * first + second * second).squareRoot() * (1 + Self.roundErrorExcess * roundness)
    }
}

extension Location {
    private static let assumedRTKDilution = 2.0
    private static let bestAccuracyInMeters = 0.001

    /// Sets the quality, the dilution and the accuracies. Every decoder uses this, so that the figures mean the same.
    package mutating func rate(_ fixQuality: FixQuality, dilution: Dilution, estimate: ErrorEstimate?) {
        quality = fixQuality.word
        self.dilution = dilution.isEmpty ? nil : dilution
        // An RTK fix is accurate under any likely dilution. Other fixes get no accuracy if the dilution is unknown.
        let horizontal = dilution.horizontal ?? (fixQuality >= .rtkFloat ? Self.assumedRTKDilution : nil)
        horizontalAccuracy = (estimate?.horizontal ?? horizontal.map { $0 * fixQuality.metresPerDilution }).map {
            max($0, Self.bestAccuracyInMeters)
        }
        guard altitude != nil || ellipsoidalAltitude != nil else { return }
        verticalAccuracy = (estimate?.vertical ?? dilution.vertical.map { $0 * fixQuality.metresPerDilution }).map {
            max($0, Self.bestAccuracyInMeters)
        }
    }
}
