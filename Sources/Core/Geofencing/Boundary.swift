import Geodesy
import LocationModel

/// A region's shape, made ready for measuring. Making one of polygons takes time, so do it off the loop.
package enum Boundary: Sendable {
    case circle(center: Coordinate, radius: Double)
    case polygons(PolygonBoundary)

    /// With `limitsCrossings`, parts that cross each other too often are refused. That is for what a client sends:
    /// what has been accepted once must load again.
    package init(_ shape: Region.Shape, limitsCrossings: Bool = false) throws(LocationError) {
        switch shape {
        case .circle(let center, let radius): self = .circle(center: center, radius: radius)
        case .polygons(let polygons): self = .polygons(try PolygonBoundary(polygons, limitsCrossings: limitsCrossings))
        }
    }

    /// Metres from the boundary, positive inside. Beyond `limit`, `limit` itself may stand for the distance.
    package func depth(at point: Coordinate, limit: Double) -> Double {
        switch self {
        case .circle(let center, let radius): radius - center.distance(to: point)
        case .polygons(let polygons): polygons.depth(at: point, limit: limit)
        }
    }

    /// As it was given or after its parts were merged, whichever is more. Both are kept.
    package var vertexCount: Int { if case .polygons(let polygons) = self { polygons.vertexCount } else { 0 } }

    var box: Box {
        switch self {
        case .circle(let center, let radius): Box(around: center, radius: radius)
        case .polygons(let polygons): polygons.box
        }
    }

    /// A depth that a good part of the region has.
    var typicalDepth: Double {
        switch self {
        case .circle(_, let radius): radius / 2
        case .polygons(let polygons): polygons.typicalDepth
        }
    }

    /// The same for the smallest hole that may touch `box`; infinite if none does.
    func typicalDepthOfHole(near box: Box) -> Double {
        guard case .polygons(let polygons) = self else { return .infinity }
        return polygons.holes.reduce(.infinity) { $1.box.touches(box) ? min($0, $1.typicalDepth) : $0 }
    }
}
