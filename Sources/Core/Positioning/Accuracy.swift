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

/// Dilution of precision: how much the satellites' geometry magnifies errors.
package struct Dilution: Sendable {
    package var horizontal: Double?
    package var vertical: Double?

    package init(horizontal: Double? = nil, vertical: Double? = nil) {
        self.horizontal = horizontal
        self.vertical = vertical
    }

    package func filling(from other: Dilution) -> Dilution {
        Dilution(horizontal: horizontal ?? other.horizontal, vertical: vertical ?? other.vertical)
    }

}

/// A receiver's own estimate of its error, as 68% bounds in metres.
package struct ErrorEstimate: Sendable {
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
        // The 68% radius is 1.51 σ for a round error and 0.99 σ for a flat one; this is within 3% between.
        let roundness = min(first, second) / max(first, second)
        horizontal = (first * first + second * second).squareRoot() * (1 + 0.068 * roundness)
    }

}

extension Location {
    /// The one method for every road, so that a receiver is as accurate through gpsd as on its port.
    package mutating func rate(_ fixQuality: FixQuality, dilution: Dilution, estimate: ErrorEstimate?) {
        quality = fixQuality.word
        // RTK says enough by itself. For other fixes a guess would hide that nothing is known.
        let horizontal = dilution.horizontal ?? (fixQuality >= .rtkFloat ? 2 : nil)
        horizontalAccuracy = (estimate?.horizontal ?? horizontal.map { $0 * fixQuality.metresPerDilution }).map {
            max($0, 0.001)
        }
        guard altitude != nil || ellipsoidalAltitude != nil else { return }
        verticalAccuracy = (estimate?.vertical ?? dilution.vertical.map { $0 * fixQuality.metresPerDilution }).map {
            max($0, 0.001)
        }
    }
}
