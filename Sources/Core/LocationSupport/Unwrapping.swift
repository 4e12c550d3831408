import LocationModel

/// Rings of longitude (x) and latitude (y): an outline, then its holes.
package typealias PlanarPolygon = [[SIMD2<Double>]]

extension Coordinate {
    @inlinable package var planar: SIMD2<Double> { SIMD2(longitude, latitude) }
}

extension Polygon {
    /// Degrees by which an edge may differ from 360° and still go the whole way round.
    package static let wholeTurnTolerance = 1e-6

    /// The rings on a plane where longitude runs on past ±180, so that no edge jumps.
    package var unwrapped: PlanarPolygon {
        var planar = rings.map(Self.unwrap)
        guard let outline = planar.first, let west = outline.map(\.x).min(), let east = outline.map(\.x).max() else {
            return planar
        }
        for index in planar.indices.dropFirst() {
            guard let hole = planar[index].first?.x, hole < west || hole > east else { continue }
            let shift = 360 * (((west + east) / 2 - hole) / 360).rounded()
            planar[index] = planar[index].map { $0 + SIMD2(shift, 0) }
        }
        return planar
    }

    private static func unwrap(_ ring: [Coordinate]) -> [SIMD2<Double>] {
        var shift = 0.0
        var points: [SIMD2<Double>] = []
        for (index, corner) in ring.enumerated() {
            let span = corner.longitude - ring[max(index - 1, 0)].longitude
            // An edge from -180 to 180 goes the whole way round.
            let isWholeTurn = abs(abs(span) - 360) < wholeTurnTolerance
            if abs(span) > 180, !isWholeTurn { shift -= 360 * (span / 360).rounded() }
            points.append(corner.planar + SIMD2(shift, 0))
        }
        guard shift != 0, let first = points.first, let last = points.last else { return points }
        return capped(points, from: first, to: last)
    }

    /// A ring that winds round the Earth encloses the nearer pole. It is cut open at its corner closest to that pole,
    /// and closed again along the pole's latitude.
    private static func capped(_ points: [SIMD2<Double>], from first: SIMD2<Double>, to last: SIMD2<Double>) -> [SIMD2<
        Double
    >] {
        let meanLatitude =
            zip(points, points.dropFirst()).reduce(0) { $0 + ($1.1.x - $1.0.x) * ($1.0.y + $1.1.y) }
            / (last.x - first.x)
        let pole: Double = meanLatitude < 0 ? -90 : 90
        let cut = points.indices.max { points[$0].y * pole < points[$1].y * pole } ?? 0
        var opened = Array(points[cut...]) + points[...cut].dropFirst().map { $0 + SIMD2(last.x - first.x, 0) }
        // Shift it by whole turns to within ±360°.
        let middle = 360 * ((points[cut].x + (last.x - first.x) / 2) / 360).rounded()
        opened = opened.map { $0 - SIMD2(middle, 0) }
        guard let start = opened.first, let end = opened.last else { return points }
        return opened + [SIMD2(end.x, pole), SIMD2(start.x, pole), start]
    }
}
