import Geodesy
import LocationModel
import Motion

/// The geometry of one step against one region, from the side that the receiver is believed to be on.
struct BoundaryGeometry {
    /// The margin is the larger of these multiples of the stated accuracy and of the measured one. The second is
    /// smaller because that accuracy grows during the very errors that it must cover.
    private static let statedMultiple = 1.75
    private static let measuredMultiple = 1.2
    /// The multiple for a fix that is too poor to be usable, and for a region with a `confirmTime`, which weighs no
    /// evidence, at a standstill.
    private static let wideMultiple = 2.5
    /// The multiple for such a region under way.
    private static let movingMultiple = 2.0
    /// A small region is entered at this share of its typical depth, and passed through at this share.
    private static let entryShare = 0.75
    private static let passShare = 0.5
    /// But never at less than this share of the stated accuracy, nor at more than this many metres below it.
    private static let leastAccuracyShare = 0.3
    private static let mostAccuracyRelief = 10.0
    /// For an estimate that least share is this one.
    private static let leastEstimateShare = 1.5
    /// Metres from the boundary within which a depth is always exact, besides the margin.
    private static let leastLimit = 150.0
    /// Metres beyond which an error cannot be traced back, since bearings turn along the way.
    private static let longestTraceableError = 1000.0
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
    private let isInside: Bool
    private let usualMargin: Double
    /// Metres from the boundary beyond which a depth need not be exact.
    private let limit: Double
    /// Metres by which the fix lies on the other side; negative on this one.
    let past: Double

    init(step: Step, region: Region, boundary: Boundary, isInside: Bool) {
        (self.step, self.region, self.boundary, self.isInside) = (step, region, boundary, isInside)
        usualMargin = Self.usualMargin(at: step, for: region)
        limit = Self.leastLimit + usualMargin + (step.leg?.residual ?? 0)
        let depth = boundary.depth(at: step.location.coordinate, limit: limit)
        past = isInside ? -depth : depth
    }

    /// The same from the other side.
    var reversed: Self { Self(step: step, region: region, boundary: boundary, isInside: !isInside) }

    private static func usualMargin(at step: Step, for region: Region) -> Double {
        let accuracy = step.fix.accuracy
        guard step.fix.origin != .estimate else { return (region.margin ?? 0) + step.fix.leeway }
        guard step.isUsable else { return max(region.margin ?? 0, wideMultiple * accuracy) }
        if let margin = region.margin { return margin }
        guard region.confirmTime != nil else {
            return max(statedMultiple * step.statedAccuracy, measuredMultiple * accuracy)
        }
        let isStanding = step.location.speed ?? .infinity < MotionEstimator.standingSpeed
        return (isStanding ? wideMultiple : movingMultiple) * accuracy
    }

    /// How far past the boundary a fix must lie.
    var margin: Double { isInside ? usualMargin : margin(atMost: Self.entryShare * boundary.typicalDepth) }

    /// A small region could never be entered by the usual margin, so it asks for less.
    private func margin(atMost enough: Double) -> Double {
        let stated = step.statedAccuracy
        guard region.margin == nil, stated <= Usability.worstAccuracy else { return usualMargin }
        guard step.fix.origin != .estimate else {
            return step.mayBeUnmoved ? usualMargin : min(usualMargin, max(enough, Self.leastEstimateShare * stated))
        }
        return min(usualMargin, max(enough, Self.leastAccuracyShare * stated, stated - Self.mostAccuracyRelief))
    }

    /// `past` if the fix is off by `error`.
    func past(without error: SIMD2<Double>) -> Double {
        guard error != .zero else { return past }
        return error.length > Self.longestTraceableError ? -limit : past(at: step.place(without: error))
    }

    private func past(at point: Coordinate, limit: Double? = nil) -> Double {
        boundary.depth(at: point, limit: limit ?? self.limit) * (isInside ? -1 : 1)
    }

    /// The least metres between the two ends of a pass. Jitter goes in and comes out at nearly one point.
    var shortestPass: Double { region.margin ?? 2 * margin(atMost: Self.entryShare * otherSideDepth) }

    /// A depth that a good part of the other side has, near here.
    private var otherSideDepth: Double {
        guard isInside else { return boundary.typicalDepth }
        return boundary.typicalDepthOfHole(
            near: Box(around: step.location.coordinate, radius: step.leg?.path.distance ?? 0))
    }

    /// The fraction of the leg at which it crosses the boundary; `end` if it does not.
    func crossing(from start: Double, to end: Double) -> Double {
        guard let path = step.leg?.path else { return 1 }
        func isPast(_ fraction: Double) -> Bool { past(at: path.point(at: fraction), limit: Self.leastDepth) > 0 }
        let startsPast = isPast(start)
        guard startsPast != isPast(end) else { return end }
        var (before, after) = (start, end)
        for _ in 0..<Self.bisections {
            let middle = (before + after) / 2
            if isPast(middle) == startsPast { before = middle } else { after = middle }
        }
        return after
    }

    /// A fraction of the leg that lies deep on the other side, even if the way was not straight and a reflection has
    /// moved it.
    var deepPoint: Double? {
        // Estimates hop about, and the line between two of them is no path.
        guard let leg = step.leg, !leg.isJump, step.fix.origin != .estimate, past + leg.path.distance > 0 else {
            return nil
        }
        // Coming out somewhere else is evidence too, so a small region or hole asks for less depth than for a stay.
        let needed = max(margin(atMost: Self.passShare * otherSideDepth), Self.leastDepth)
        if past >= needed, past(without: step.reflection) >= needed { return 1 }
        // Depth changes by at most a metre for each metre of path, so from a point that is n metres too shallow, the
        // next n metres can be skipped.
        let mark = needed + step.reflection.length + (region.margin == nil ? leg.residual / 2 : 0)
        var (remaining, shortfall) = (leg.path.distance, mark - past)
        while true {
            remaining -= max(shortfall, leg.path.distance / Self.mostProbes, Self.shortestProbeStep)
            guard remaining > 0 else { return nil }
            shortfall = mark - past(at: leg.path.point(at: remaining / leg.path.distance))
            if shortfall <= 0 { return remaining / leg.path.distance }
        }
    }
}
