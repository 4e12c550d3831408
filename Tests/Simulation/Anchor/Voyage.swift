import Geodesy
import Glibc
import LocationModel

/// Where an anchored boat really is, in metres east and north of its anchor. It yaws, and may drag.
struct Voyage {
    static let radius = 40.0
    /// Metres past the circle at which a drag ends.
    static let dragLength = 220.0
    private static let anchor = Coordinate(latitude: 54.5, longitude: 10.25)
    /// Radians to either side, and seconds for a whole yaw.
    private static let yaw = 0.2
    private static let yawTime = 150.0

    let dragStart: Double
    /// In m/s; zero for a boat that stays.
    let dragSpeed: Double
    private let rode: Double
    private let bearing: Double

    init(isNearEdge: Bool, drags: Bool, dice: Dice) {
        rode = isNearEdge ? dice.between(36, 39.5) : dice.between(0, 30)
        bearing = dice.between(0, 2 * .pi)
        dragStart = dice.between(70, 160)
        dragSpeed = drags ? 0.5 * pow(30, dice.between(0, 1)) : 0
    }

    static func coordinate(of place: SIMD2<Double>) -> Coordinate {
        let degrees = place / anchor.metresPerDegree
        return Coordinate(latitude: anchor.latitude + degrees.y, longitude: anchor.longitude + degrees.x)
    }

    /// When the drag is over; nil for a boat that stays.
    var dragEnd: Double? { dragSpeed > 0 ? dragStart + (Self.radius + Self.dragLength - rode) / dragSpeed : nil }

    func place(at time: Double) -> SIMD2<Double> {
        let angle = bearing + Self.yaw * sin(2 * .pi * time / Self.yawTime)
        let dragged = dragSpeed * max(min(time, dragEnd ?? 0) - dragStart, 0)
        return SIMD2(sin(angle), cos(angle)) * rode + SIMD2(sin(bearing), cos(bearing)) * dragged
    }

    func velocity(at time: Double) -> SIMD2<Double> { (place(at: time + 0.05) - place(at: time - 0.05)) / 0.1 }

    /// Metres outside the circle.
    func past(at time: Double) -> Double { place(at: time).length - Self.radius }
}
