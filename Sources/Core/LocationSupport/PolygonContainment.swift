import LocationModel

extension Polygon {
    /// The boundary counts as inside. It looks at every edge.
    package func covers(_ point: Coordinate) -> Bool {
        let rings = unwrapped
        return (-2...2).contains { turn in
            let copy = point.planar + SIMD2(360 * Double(turn), 0)
            var isInside = false
            for ring in rings {
                for (start, end) in zip(ring, ring.dropFirst() + ring.prefix(1)) {
                    let side = (end.x - start.x) * (copy.y - start.y) - (end.y - start.y) * (copy.x - start.x)
                    if side == 0, all(copy .>= pointwiseMin(start, end)), all(copy .<= pointwiseMax(start, end)) {
                        return true
                    }
                    if (start.y > copy.y) != (end.y > copy.y), (side > 0) == (end.y > start.y) { isInside.toggle() }
                }
            }
            return isInside
        }
    }
}
