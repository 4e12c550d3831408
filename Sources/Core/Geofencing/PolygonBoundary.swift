import Geodesy
import LocationModel

/// Polygons on the globe. After it is made, only one thread may use it.
package final class PolygonBoundary: @unchecked Sendable {
    /// Merging costs up to the square of the number of parts.
    private static let mostOverlappingParts = 256
    /// GEOS compares any two edges whose boxes overlap, and cannot be stopped. This many take it seconds.
    private static let mostOverlaps = 50_000_000

    let box: Box
    private(set) var typicalDepth = 0.0
    private let area: GEOSArea
    private var edges = EdgeTree([])

    init(_ polygons: [Polygon]) throws(LocationError) {
        var planar = polygons.map(\.unwrapped)
        guard Self.estimateOverlaps(in: planar) <= Self.mostOverlaps else {
            throw LocationError(
                .limitExceeded,
                "a polygon may have about \(Self.mostOverlaps) pairs of edges that lie across the same ground; simplify it"
            )
        }
        guard let area = GEOSArea(planar), let corner = planar.first?.first?.first else {
            throw Self.refusal("it has no area")
        }
        if let flaw = area.flaw {
            guard (2...Self.mostOverlappingParts).contains(planar.count),
                planar.allSatisfy({ GEOSArea([$0])?.flaw == nil }),
                area.dissolve()
            else { throw Self.refusal(flaw) }
            planar = area.polygons
        }
        self.area = area
        box = planar.joined().joined().reduce(Box(corner, corner)) { $0.union(Box($1, $1)) }
        guard box.size.x <= 720 else { throw Self.refusal("it winds round the Earth more than once") }
        // This also has GEOS build its index now, which it does on the second question.
        for _ in 0..<2 { _ = area.covers((box.low + box.high) / 2) }
        let real = planar.joined().flatMap { zip($0, $0.dropFirst()) }.filter { !isCut(from: $0, to: $1) }
        edges = EdgeTree(real)
        let scale = Coordinate(latitude: (box.low.y + box.high.y) / 2, longitude: 0).metresPerDegree
        let perimeter = real.reduce(0) { $0 + (($1.1 - $1.0) * scale).length }
        typicalDepth = area.area * scale.x * scale.y / max(perimeter, 1e-3) / 2
    }

    func depth(at point: Coordinate, limit: Double) -> Double {
        let scale = point.metresPerDegree
        var distance = limit
        for turn in -2...2 {
            let copy = point.planar + SIMD2(360 * Double(turn), 0)
            guard max(box.low.x - copy.x, copy.x - box.high.x) * scale.x < distance else { continue }
            distance = edges.distance(from: copy, scale: scale, limit: distance)
        }
        return covers(point.planar) ? distance : -distance
    }

    private func covers(_ point: SIMD2<Double>) -> Bool {
        (-2...2).contains { turn in
            let copy = point + SIMD2(360 * Double(turn), 0)
            return (box.low.x...box.high.x).contains(copy.x) && area.covers(copy)
        }
    }

    /// An edge along a pole, or along a meridian where the polygon goes on beyond it, is no boundary.
    private func isCut(from start: SIMD2<Double>, to end: SIMD2<Double>) -> Bool {
        let hair = 1e-6
        if abs(start.y) > 90 - hair, abs(end.y) > 90 - hair { return true }
        guard abs(start.x - end.x) < hair,
            [-180, 180, box.low.x, box.high.x].contains(where: { abs(start.x - $0) < hair })
        else { return false }
        return [-2 * hair, 2 * hair].allSatisfy { covers((start + end) / 2 + SIMD2($0, 0)) }
    }

    /// From a sample of the edges, less its worst: a few long ones among a coast's short ones do no harm.
    private static func estimateOverlaps(in polygons: [PlanarPolygon]) -> Int {
        let (samples, spared) = (64, 4)
        var boxes: [Box] = []
        for ring in polygons.joined() {
            for (start, end) in zip(ring, ring.dropFirst()) where start != end { boxes.append(Box(start, end)) }
        }
        guard boxes.count > 4096 else { return 0 }
        let overlaps = (0..<samples).map { index in
            let edge = boxes[index * boxes.count / samples]
            return boxes.count {
                $0.low.x <= edge.high.x && edge.low.x <= $0.high.x && $0.low.y <= edge.high.y && edge.low.y <= $0.high.y
            }
        }
        return overlaps.sorted().dropLast(spared).reduce(0, +) * boxes.count / samples / 2
    }

    private static func refusal(_ flaw: String) -> LocationError {
        LocationError(
            .invalidRequest,
            "\"geometry\" is not a valid polygon: \(flaw); mend it, or add it with `locationctl region import`, which does"
        )
    }
}
