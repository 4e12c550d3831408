/// Finds the distance in metres to the nearest edge.
///
/// GEOS measures in degrees, whose length differs by direction and place. Neighbours along a ring are
/// neighbours in space, so a tree of boxes over the edges in ring order needs no sorting.
struct EdgeTree: Sendable {
    typealias Edge = (start: SIMD2<Double>, end: SIMD2<Double>)

    private static let fanOut = 8

    private let edges: [Edge]
    /// Level 0 holds a box for every `fanOut` edges, and so on up to a single box.
    private var levels: [[Box]] = []

    init(_ edges: [Edge]) {
        self.edges = edges
        var boxes = edges.map { Box($0.start, $0.end) }
        while !boxes.isEmpty, levels.isEmpty || boxes.count > 1 {
            boxes = stride(from: 0, to: boxes.count, by: Self.fanOut).map { first in
                boxes[first..<min(first + Self.fanOut, boxes.count)].reduce(boxes[first]) { $0.union($1) }
            }
            levels.append(boxes)
        }
    }

    /// At most `limit`. `scale` is the metres in a degree at `point`.
    func distance(from point: SIMD2<Double>, scale: SIMD2<Double>, limit: Double) -> Double {
        var best = limit * limit
        if !levels.isEmpty { search(level: levels.count - 1, node: 0, point, scale, &best) }
        return best.squareRoot()
    }

    /// Edges that only touch, or lie along each other, do not cross. It stops counting at the limit.
    func hasMoreCrossings(than limit: Int) -> Bool {
        var count = 0
        for index in edges.indices where count <= limit {
            count += laterEdges(crossing: index, level: levels.count - 1, node: 0)
        }
        return count > limit
    }

    private func laterEdges(crossing index: Int, level: Int, node: Int) -> Int {
        let (edge, box, first) = (edges[index], levels[level][node], node * Self.fanOut)
        guard all(pointwiseMin(edge.start, edge.end) .<= box.high), all(pointwiseMax(edge.start, edge.end) .>= box.low)
        else { return 0 }
        guard level > 0 else {
            return (first..<min(first + Self.fanOut, edges.count)).count {
                $0 > index && Self.straddles(edge, edges[$0]) && Self.straddles(edges[$0], edge)
            }
        }
        return (first..<min(first + Self.fanOut, levels[level - 1].count)).reduce(0) {
            $0 + laterEdges(crossing: index, level: level - 1, node: $1)
        }
    }

    /// Whether the ends of `edge` lie on opposite sides of the line through `other`.
    private static func straddles(_ edge: Edge, _ other: Edge) -> Bool {
        let along = other.end - other.start
        func side(_ point: SIMD2<Double>) -> Double {
            along.x * (point.y - other.start.y) - along.y * (point.x - other.start.x)
        }
        return side(edge.start) * side(edge.end) < 0
    }

    private func search(level: Int, node: Int, _ point: SIMD2<Double>, _ scale: SIMD2<Double>, _ best: inout Double) {
        let first = node * Self.fanOut
        guard level > 0 else {
            for edge in edges[first..<min(first + Self.fanOut, edges.count)] {
                let (start, along) = ((edge.start - point) * scale, (edge.end - edge.start) * scale)
                let squaredLength = (along * along).sum()
                let nearest =
                    start + along * (squaredLength > 0 ? min(max(-(start * along).sum() / squaredLength, 0), 1) : 0)
                best = min(best, (nearest * nearest).sum())
            }
            return
        }
        let children = levels[level - 1]
        var gaps = SIMD8<Double>(repeating: .infinity)
        for child in first..<min(first + Self.fanOut, children.count) {
            let gap = (point.clamped(lowerBound: children[child].low, upperBound: children[child].high) - point) * scale
            gaps[child - first] = (gap * gap).sum()
        }
        // Nearest first. A box that could improve the answer by no more than 0.5% is not opened.
        while case let least = gaps.min(), least < best * 0.99,
            let child = gaps.indices.first(where: { gaps[$0] == least })
        {
            gaps[child] = .infinity
            search(level: level - 1, node: first + child, point, scale, &best)
        }
    }
}
