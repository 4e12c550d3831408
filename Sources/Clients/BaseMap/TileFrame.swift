import Glibc
import LocationSupport

/// One square of the Web Mercator map.
package struct TileFrame {
    /// Units east and south of the tile's north-west corner.
    package typealias Point = SIMD2<Int32>

    /// The page enlarges these for all closer views. A unit is then 5 m, far less than the data's error.
    package static let deepestZoom = 10
    package static let unitsAcross: Int32 = 8192
    /// Units beyond the edge in which a line still counts, since it has a width.
    private static let margin: Int32 = 512
    /// Degrees. Mercator has no place for the poles.
    private static let highestLatitude = 89.0

    package let zoom: Int
    private let origin: SIMD2<Double>

    package init?(zoom: Int, column: Int, row: Int) {
        guard (0...Self.deepestZoom).contains(zoom), (0..<1 << zoom).contains(column), (0..<1 << zoom).contains(row)
        else { return nil }
        (self.zoom, origin) = (zoom, SIMD2(Double(column), Double(row)))
    }

    /// From longitude and latitude to the square whose side is 1.
    static func project(_ position: SIMD2<Double>) -> SIMD2<Double> {
        let latitude = min(max(position.y, -highestLatitude), highestLatitude)
        return SIMD2(position.x / 360 + 0.5, 0.5 - atanh(sin(latitude.radians)) / (2 * .pi))
    }

    func contains(projected point: SIMD2<Double>) -> Bool { (point * Double(1 << zoom)).rounded(.down) == origin }

    /// The longitudes and latitudes of the corners, with the margin.
    var bounds: (northWest: SIMD2<Double>, southEast: SIMD2<Double>) {
        func position(_ offset: Double) -> SIMD2<Double> {
            let point = (origin + offset) / Double(1 << zoom)
            return SIMD2((point.x - 0.5) * 360, atan(sinh((0.5 - point.y) * 2 * .pi)) * 180 / .pi)
        }
        let margin = Double(Self.margin) / Double(Self.unitsAcross)
        return (position(-margin), position(1 + margin))
    }

    /// The path in the tile's units, without the points that change nothing in it. Nil if none of it would show.
    func trace(_ path: [Bin.Point], in bin: Bin) -> [Point]? {
        var kept: [Point] = []
        var sidesOfAll = UInt8.max
        for step in path {
            let exact = (Self.project(bin.position(of: step)) * Double(1 << zoom) - origin) * Double(Self.unitsAcross)
            let point = Point(Int32(exact.x.rounded()), Int32(exact.y.rounded()))
            guard point != kept.last else { continue }
            let sides = Self.sides(beyondWhichLies: point)
            sidesOfAll &= sides
            // A corner whose neighbours lie beyond the same edge cuts off nothing that is in view.
            if sides != 0, kept.count >= 2, kept.suffix(2).reduce(sides, { $0 & Self.sides(beyondWhichLies: $1) }) != 0
            {
                kept.removeLast()
            }
            kept.append(point)
        }
        return sidesOfAll == 0 && kept.count > 1 ? kept : nil
    }

    private static func sides(beyondWhichLies point: Point) -> UInt8 {
        func bits(_ value: Int32) -> UInt8 { value < -margin ? 1 : value > unitsAcross + margin ? 2 : 0 }
        return bits(point.x) | bits(point.y) << 2
    }
}
