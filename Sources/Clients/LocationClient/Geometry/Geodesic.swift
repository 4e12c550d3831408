import Glibc
import LocationModel
import LocationSupport

/// The shortest way between two points on the WGS84 ellipsoid.
public struct Geodesic: Sendable, Hashable, Codable {
    /// Metres.
    public let distance: Double
    /// The direction at the start, in degrees clockwise from true north.
    public let bearing: Double?
}

/// The daemon has GeographicLib for this. A client must need no C library, so here is Vincenty's method of 1975.
extension Geodesic {
    private static let flattening = 1 / 298.257_223_563
    private static let polarRadius = 6_378_137 * (1 - flattening)
    /// In radians: six micrometres.
    private static let settledStep = 1e-12
    private static let mostRounds = 200

    /// Worked out here, to a millimetre. The bearing is nil if the points are the same. Both are NaN for a point that is
    /// not on the Earth.
    public init(from start: Coordinate, to end: Coordinate) {
        guard start.isOnEarth, end.isOnEarth else {
            self.init(distance: .nan, bearing: .nan)
            return
        }
        self = Self.solved(from: start, to: end) ?? Self.acrossTheEarth(from: start, to: end)
    }

    /// Nil within about a degree of the antipode, where the iteration does not settle.
    private static func solved(from start: Coordinate, to end: Coordinate) -> Geodesic? {
        let (first, second) = (reduced(start.latitude), reduced(end.latitude))
        let span = (end.longitude - start.longitude).signedDegrees.radians
        // The difference in longitude on the auxiliary sphere.
        var turn = span
        for _ in 0..<mostRounds {
            let east = second.cos * sin(turn)
            let north = first.cos * second.sin - first.sin * second.cos * cos(turn)
            let (sinArc, cosArc) = (hypot(east, north), first.sin * second.sin + first.cos * second.cos * cos(turn))
            guard sinArc > 0 else {
                return cosArc < 0 ? nil : Geodesic(distance: 0, bearing: nil)
            }
            let arc = atan2(sinArc, cosArc)
            // Of the azimuth at which the line crosses the equator.
            let sinAzimuth = first.cos * east / sinArc
            let tilt = 1 - sinAzimuth * sinAzimuth
            // The cosine of twice the arc from there to the line's middle.
            let middle = tilt > 0 ? min(max(cosArc - 2 * first.sin * second.sin / tilt, -1), 1) : 0
            let weight = flattening / 16 * tilt * (4 + flattening * (4 - 3 * tilt))
            let wobble = weight * sinArc * (middle + weight * cosArc * (2 * middle * middle - 1))
            let next = span + (1 - weight) * flattening * sinAzimuth * (arc + wobble)
            if abs(next - turn) <= settledStep * min(abs(next), 1) {
                let bearing = atan2(east, north).degrees.compassDegrees
                return Geodesic(distance: length(ofArc: arc, tilt: tilt, middle: middle), bearing: bearing)
            }
            guard abs(next) <= .pi else { return nil }
            turn = next
        }
        return nil
    }

    private static func reduced(_ latitude: Double) -> (sin: Double, cos: Double) {
        let angle = atan2((1 - flattening) * sin(latitude.radians), cos(latitude.radians))
        return (sin(angle), cos(angle))
    }

    private static func length(ofArc arc: Double, tilt: Double, middle: Double) -> Double {
        let root = (1 + tilt * (1 / ((1 - flattening) * (1 - flattening)) - 1)).squareRoot()
        let small = (root - 1) / (root + 1)
        let (scale, swing) = ((1 + small * small / 4) / (1 - small), small * (1 - 3 * small * small / 8))
        let second: Double = cos(arc) * (2 * middle * middle - 1)
        let third: Double = swing / 6 * middle * (4 * sin(arc) * sin(arc) - 3) * (4 * middle * middle - 3)
        return polarRadius * scale * (arc - swing * sin(arc) * (middle + swing / 4 * (second - third)))
    }

    /// Any way to the far side passes the circle half way there. This finds the best point of it by narrowing down.
    private static func acrossTheEarth(from start: Coordinate, to end: Coordinate) -> Geodesic {
        let (samples, rounds) = (36, 7)
        func way(through angle: Double) -> Geodesic {
            let latitude = start.latitude.radians
            let halfway = Coordinate(
                latitude: asin(cos(latitude) * cos(angle)).degrees,
                longitude: start.longitude + atan2(sin(angle), -sin(latitude) * cos(angle)).degrees)
            let halves = [solved(from: start, to: halfway), solved(from: halfway, to: end)]
            return Geodesic(
                distance: halves.reduce(0) { $0 + ($1?.distance ?? .infinity) }, bearing: halves[0]?.bearing)
        }
        // It goes the way round in which the end lies.
        let side: Double = (end.longitude - start.longitude).signedDegrees < 0 ? -1 : 1
        var (best, step) = (Double.pi / 2, Double.pi / Double(samples))
        for _ in 0..<rounds {
            let angles = (-samples / 2...samples / 2).map { best + Double($0) * step }
            best = angles.map { ($0, way(through: side * $0).distance) }.min { $0.1 < $1.1 }?.0 ?? best
            step *= 2 / Double(samples)
        }
        return way(through: side * best)
    }
}
