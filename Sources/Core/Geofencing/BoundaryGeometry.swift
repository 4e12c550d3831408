import Geodesy
import LocationModel
import Motion

/// The geometry of one step against one region.
struct BoundaryGeometry {
    /// The margin in accuracies. Twice the 68% radius is three standard deviations across the boundary.
    private static let marginMultiple = 2.0
    /// The same for a receiver that stands still, which over hours does drift three standard deviations.
    private static let standingMarginMultiple = 2.5
    /// Metres of margin that even a small region needs, if the fix states no accuracy.
    private static let leastMarginWithoutAccuracy = 5.0
    /// Metres from the boundary within which a depth is always exact.
    private static let leastLimit = 100.0
    /// Metres of depth that are enough to tell inside from outside.
    private static let leastDepth = 1e-3
    /// Halvings of a leg to find its crossing, which place it to 1/4096 of its length.
    private static let bisections = 12
    /// The most points of a leg that are tried in the search for a deep one.
    private static let mostProbes = 256.0
    /// The least metres between those points.
    private static let shortestProbeStep = 0.05

    let step: Step
    let region: Region
    private let boundary: Boundary
    /// Metres from the boundary beyond which a depth need not be exact.
    private let limit: Double
    private let usualMargin: Double
    /// Of the fix: metres from the boundary, positive inside.
    let depth: Double
    /// The same, if a recent jump was false.
    let depthWithoutJump: Double

    init(step: Step, region: Region, boundary: Boundary, isStateKnown: Bool) {
        self.step = step
        self.region = region
        self.boundary = boundary
        let isSlow = step.location.speed.map { $0 < MotionEstimator.standingSpeed } ?? false
        let isStanding = isStateKnown && isSlow && step.location.horizontalAccuracy != nil
        usualMargin = (isStanding ? Self.standingMarginMultiple : Self.marginMultiple) * step.location.assumedAccuracy
        limit = max(Self.leastLimit, (region.margin ?? usualMargin) + (step.leg?.residual ?? 0) + 1)
        depth = boundary.depth(at: step.location.coordinate, limit: limit)
        depthWithoutJump = step.jumpDistance > 0 ? boundary.depth(at: step.placeWithoutJump, limit: limit) : depth
    }

    /// A small region could never be entered by the usual margin, so it asks for less, though never less than the
    /// accuracy that the receiver admits to.
    func margin(toEnter: Bool) -> Double { margin(atMost: toEnter ? boundary.typicalDepth : .infinity) }

    private func margin(atMost enough: Double) -> Double {
        region.margin
            ?? min(usualMargin, max(enough, step.location.horizontalAccuracy ?? Self.leastMarginWithoutAccuracy))
    }

    /// The least metres between a pass's entry and its exit. Jitter goes in and comes out at nearly one point.
    var shortestPass: Double { 2 * margin(toEnter: true) }

    /// The fraction of the leg at which it crosses the boundary; the fix's own if it does not.
    func crossing(from start: Double, to end: Double) -> Double {
        guard let path = step.leg?.path else { return 1 }
        func isInside(_ fraction: Double) -> Bool {
            boundary.depth(at: path.point(at: fraction), limit: Self.leastDepth) > 0
        }
        let startsInside = isInside(start)
        guard startsInside != isInside(end) else { return end }
        var (before, after) = (start, end)
        for _ in 0..<Self.bisections {
            let middle = (before + after) / 2
            if isInside(middle) == startsInside { before = middle } else { after = middle }
        }
        return after
    }

    /// A fraction of the leg that lies past the margin, even if the way was not straight and a recent jump was false.
    var deepPoint: Double? {
        guard let leg = step.leg, !leg.isJump else { return nil }
        // Coming out on another side is evidence too, so a small region asks for less depth than for a stay.
        let needed = max(margin(atMost: boundary.typicalDepth / 2), Self.leastDepth)
        if min(depth, depthWithoutJump) >= needed { return 1 }
        // Depth changes by at most a metre for each metre of path, so from a point that is n metres too shallow, the
        // next n metres can be skipped.
        let mark = needed + step.jumpDistance + (region.margin == nil ? leg.residual / 2 : 0)
        var (remaining, shortfall) = (leg.path.distance, mark - depth)
        while true {
            remaining -= max(shortfall, leg.path.distance / Self.mostProbes, Self.shortestProbeStep)
            guard remaining > 0 else { return nil }
            shortfall = mark - boundary.depth(at: leg.path.point(at: remaining / leg.path.distance), limit: limit)
            if shortfall <= 0 { return remaining / leg.path.distance }
        }
    }
}
