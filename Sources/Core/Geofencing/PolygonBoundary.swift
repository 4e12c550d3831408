import Geodesy
import LocationModel
import LocationSupport

/// Polygons on the globe. After it is made, only one thread may use it.
package final class PolygonBoundary: @unchecked Sendable {
    /// Merging costs up to the square of the number of parts.
    private static let mostOverlappingParts = 256
    /// GEOS compares any two edges whose boxes overlap, and cannot be stopped. This many take it seconds.
    private static let mostOverlaps = 50_000_000

    /// Each crossing of two parts becomes a vertex, and takes GEOS over a kilobyte while it merges them. There may be
    /// this many, and one more for each vertex, since borders that were drawn twice cross about that often.
    private static let spareCrossings = 10_000

    let box: Box
    private(set) var vertexCount: Int
    private(set) var typicalDepth = 0.0
    let holes: [(box: Box, typicalDepth: Double)]
    private let area: GEOSArea
    private var edges = EdgeTree([])

    init(_ polygons: [Polygon], limitsCrossings: Bool) throws(LocationError) {
        vertexCount = polygons.lazy.flatMap(\.rings).reduce(0) { $0 + $1.count - 1 }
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
                planar.allSatisfy({ GEOSArea([$0])?.flaw == nil })
            else { throw Self.refusal(flaw) }
            if limitsCrossings { try Self.checkCrossings(in: planar, limit: Self.spareCrossings + vertexCount) }
            guard area.dissolve() else { throw Self.refusal(flaw) }
            planar = area.polygons
            vertexCount = max(vertexCount, planar.joined().reduce(0) { $0 + $1.count - 1 })
        }
        self.area = area
        box = planar.joined().joined().reduce(Box(corner, corner)) { $0.union(Box($1, $1)) }
        holes = planar.flatMap { $0.dropFirst() }.compactMap(Self.measure)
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

    private static func measure(hole ring: [SIMD2<Double>]) -> (box: Box, typicalDepth: Double)? {
        guard let origin = ring.first else { return nil }
        let scale = Coordinate(latitude: origin.y, longitude: 0).metresPerDegree
        var (box, doubleArea, perimeter) = (Box(origin, origin), 0.0, 0.0)
        for (start, end) in zip(ring, ring.dropFirst()) {
            let (first, second) = ((start - origin) * scale, (end - origin) * scale)
            box = box.union(Box(end, end))
            doubleArea += first.x * second.y - first.y * second.x
            perimeter += (second - first).length
        }
        return (box, abs(doubleArea) / max(perimeter, 1e-3) / 4)
    }

    private func covers(_ point: SIMD2<Double>) -> Bool {
        (-2...2).contains { turn in
            let copy = point + SIMD2(360 * Double(turn), 0)
            return (box.low.x...box.high.x).contains(copy.x) && area.covers(copy)
        }
    }

    /// An edge along a pole, or along a meridian where the polygon goes on beyond it, is no boundary.
    private func isCut(from start: SIMD2<Double>, to end: SIMD2<Double>) -> Bool {
        let tolerance = 1e-6
        if abs(start.y) > 90 - tolerance, abs(end.y) > 90 - tolerance { return true }
        guard abs(start.x - end.x) < tolerance,
            [-180, 180, box.low.x, box.high.x].contains(where: { abs(start.x - $0) < tolerance })
        else { return false }
        return [-2 * tolerance, 2 * tolerance].allSatisfy { covers((start + end) / 2 + SIMD2($0, 0)) }
    }

    private static func checkCrossings(in polygons: [PlanarPolygon], limit: Int) throws(LocationError) {
        let edges = EdgeTree(polygons.joined().flatMap { zip($0, $0.dropFirst()) })
        guard edges.hasMoreCrossings(than: limit) else { return }
        throw LocationError(
            .limitExceeded,
            "the parts of this MultiPolygon may cross each other at most \(limit) times; "
                + "add them as separate regions, or merge them first")
    }

    /// Estimated from a sample of the edges. The few with the most overlaps are left out, since a few long edges
    /// among a coast's short ones cost GEOS little.
    private static func estimateOverlaps(in polygons: [PlanarPolygon]) -> Int {
        let (samples, spared, fewestEdges) = (64, 4, 4096)
        var boxes: [Box] = []
        for ring in polygons.joined() {
            for (start, end) in zip(ring, ring.dropFirst()) where start != end { boxes.append(Box(start, end)) }
        }
        guard boxes.count > fewestEdges else { return 0 }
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
