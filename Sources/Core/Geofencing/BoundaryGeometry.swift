import Geodesy
import LocationModel
import Motion

/// The geometry of one step against one region.
struct BoundaryGeometry {
    let step: Step
    let region: Region
    private let boundary: Boundary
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
        // Twice the 68% radius is three standard deviations across the boundary. A receiver that stands there for
        // hours will drift that far.
        let isStanding = isStateKnown && step.location.speed ?? 1 < 1 && step.location.horizontalAccuracy != nil
        usualMargin = (isStanding ? 2.5 : 2) * step.location.assumedAccuracy
        limit = max(100, (region.margin ?? usualMargin) + (step.leg?.residual ?? 0) + 1)
        depth = boundary.depth(at: step.location.coordinate, limit: limit)
        depthWithoutJump = step.jumpDistance > 0 ? boundary.depth(at: step.placeWithoutJump, limit: limit) : depth
    }

    /// A small region could never be entered by the usual margin, so it asks for less, though never less than the
    /// accuracy that the receiver admits to.
    func margin(toEnter: Bool) -> Double { margin(atMost: toEnter ? boundary.typicalDepth : .infinity) }

    private func margin(atMost enough: Double) -> Double {
        region.margin ?? min(usualMargin, max(enough, step.location.horizontalAccuracy ?? 5))
    }

    /// How far from where it went in a pass must come out, so that jitter makes none.
    var shortestPass: Double { 2 * margin(toEnter: true) }

    /// The fraction of the leg at which it crosses the boundary; the fix's own if it does not.
    func crossing(from start: Double, to end: Double) -> Double {
        guard let path = step.leg?.path else { return 1 }
        func isInside(_ fraction: Double) -> Bool { boundary.depth(at: path.point(at: fraction), limit: 1e-3) > 0 }
        let startsInside = isInside(start)
        guard startsInside != isInside(end) else { return end }
        var (before, after) = (start, end)
        for _ in 0..<12 {
            let middle = (before + after) / 2
            if isInside(middle) == startsInside { before = middle } else { after = middle }
        }
        return after
    }

    /// A fraction of the leg that lies past the margin, even if the way was not straight and a recent jump was false.
    var deepPoint: Double? {
        guard let leg = step.leg, !leg.isJump else { return nil }
        // Coming out on another side is evidence too, so a small region asks for less depth than for a stay.
        let needed = max(margin(atMost: boundary.typicalDepth / 2), 1e-3)
        if min(depth, depthWithoutJump) >= needed { return 1 }
        // Depth changes no faster than position, so what is short of the mark can be stepped over.
        let mark = needed + step.jumpDistance + (region.margin == nil ? leg.residual / 2 : 0)
        var (remaining, shortfall) = (leg.path.distance, mark - depth)
        while true {
            remaining -= max(shortfall, leg.path.distance / 256, 0.05)
            guard remaining > 0 else { return nil }
            shortfall = mark - boundary.depth(at: leg.path.point(at: remaining / leg.path.distance), limit: limit)
            if shortfall <= 0 { return remaining / leg.path.distance }
        }
    }
}
