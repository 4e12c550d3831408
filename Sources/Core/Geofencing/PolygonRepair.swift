import LocationModel
import LocationSupport

extension Polygon {
    /// GEOS's time and memory for a repair grow faster than the crossings do, and it cannot be stopped.
    private static let mostRepairedCrossings = 20_000

    /// Mends rings that cross themselves or each other.
    package static func repaired(_ polygons: [Polygon]) throws(LocationError) -> [Polygon] {
        let planar = polygons.map(\.unwrapped)
        guard
            !EdgeTree(planar.joined().flatMap { zip($0, $0.dropFirst()) }).hasMoreCrossings(than: mostRepairedCrossings)
        else {
            throw LocationError(
                .limitExceeded,
                "its edges cross more often than the limit of \(mostRepairedCrossings) for a repair; "
                    + "put its corners in order, or draw it again")
        }
        guard let area = GEOSArea(planar), area.repair(), area.area > 0 else {
            throw LocationError(.invalidRequest, "its polygon encloses no area")
        }
        return area.polygons.map(Polygon.init(planar:))
    }

    /// A coast that runs from -180° to 180° goes round a pole, but its closing edge would run back round the Earth.
    /// This closes it over the pole. Nil for any other outline.
    package var closedOverPole: Polygon? {
        guard let ring = rings.first, ring.count >= 4 else { return nil }
        func span(_ edge: Int) -> Double {
            let start = (edge + ring.count - 1) % (ring.count - 1)
            return abs(ring[start + 1].longitude - ring[start].longitude)
        }
        let turns = ring.indices.dropLast().filter { abs(span($0) - 360) < Self.wholeTurnTolerance }
        guard turns.count == 1, let edge = turns.first, case let pole = ring[edge].latitude < 0 ? -90.0 : 90,
            ring[edge].latitude != pole, ring.allSatisfy({ $0.latitude * pole > 0 }),
            // A band round the Earth has sides along the antimeridian.
            span(edge - 1) > Self.wholeTurnTolerance || span(edge + 1) > Self.wholeTurnTolerance
        else { return nil }
        var closed = self
        let corners = ring[edge...edge + 1].map { Coordinate(latitude: pole, longitude: $0.longitude) }
        closed.rings[0].insert(contentsOf: corners, at: edge + 1)
        return closed
    }

    /// The same area as RFC 7946 asks: cut at the antimeridian, with outlines anticlockwise and holes clockwise.
    package var forGeoJSON: [Polygon] {
        let planar = unwrapped
        let isWhole = planar.joined().allSatisfy { abs($0.x) <= 180 } && planar == rings.map { $0.map(\.planar) }
        return (isWhole ? [self] : Self.cut(planar)?.map(Polygon.init(planar:)) ?? [self]).map { part in
            Polygon(
                rings: part.rings.enumerated().map { index, ring in
                    let turning = zip(ring, ring.dropFirst()).reduce(0) {
                        $0 + ($1.0.longitude - $1.1.longitude) * ($1.0.latitude + $1.1.latitude - 2 * ring[0].latitude)
                    }
                    return (turning > 0) == (index == 0) ? ring : ring.reversed()
                })
        }
    }

    private static func cut(_ planar: PlanarPolygon) -> [PlanarPolygon]? {
        // Adding 360° and taking it off again changes a longitude's last digits.
        let stepsPerDegree = 1e12
        var parts: [PlanarPolygon] = []
        for shift in stride(from: -720.0, through: 720, by: 360) {
            guard let area = GEOSArea([planar]), area.clip(west: shift - 180, east: shift + 180) else { return nil }
            parts += area.polygons.map { rings in
                rings.map { $0.map { SIMD2((($0.x - shift) * stepsPerDegree).rounded() / stepsPerDegree, $0.y) } }
            }
        }
        // The two ends of a cap over a pole meet again.
        guard let whole = GEOSArea(parts), whole.dissolve() else { return nil }
        return whole.polygons
    }

    /// Splits edges that would be taken to cross the antimeridian.
    private init(planar: PlanarPolygon) {
        self.init(
            rings: planar.map { ring in
                var split: [SIMD2<Double>] = []
                for (start, end) in zip(ring, ring.dropFirst()) {
                    let third: SIMD2<Double> = (end - start) / 3
                    split.append(start)
                    if abs(end.x - start.x) > 180 { split += [start + third, end - third] }
                }
                return (split + ring.suffix(1)).map {
                    Coordinate(latitude: $0.y, longitude: abs($0.x) > 360 ? $0.x.signedDegrees : $0.x)
                }
            })
    }
}
