import Geodesy
import LocationModel
import LocationSupport

/// Keeps as few fixes as it can, such that each fix lies within 5 m of where the kept ones put the receiver at its time.
///
/// Each fix since the last kept one allows a disc of velocities from there. A fix may end the line if its own velocity
/// lies in all the discs before it. Octagons stand for the discs, so their intersection is eight numbers.
package struct PathThinner {
    /// Metres from an octagon's centre to its sides. Its corners reach 4.9 m.
    private static let tolerance = 4.5
    /// Metres. A longer line would depend on the map's projection.
    private static let longestLine = 2000.0
    /// Seconds between points under way and at rest.
    package static let movingInterval = 60.0
    package static let restingInterval = 600.0
    /// m/s from which the receiver is under way even before it has come far.
    private static let movingSpeed = 0.5

    private var start: Location?
    /// The last fix, unless that was kept.
    package private(set) var tail: Location?
    package private(set) var isMoving = false
    private var slowest = SIMD4<Double>(repeating: -.infinity)
    private var fastest = SIMD4<Double>(repeating: .infinity)

    package init() {}

    /// `longestInterval` asks for points at least that often, in seconds.
    package mutating func add(_ fix: Location, continuesPath: Bool, longestInterval: Double?, keep: (Location) -> Void)
    {
        if continuesPath, let last = tail ?? start, fix.timestamp > last.timestamp {
            if extend(to: fix, longestInterval: longestInterval) { return }
            finishLine(keep: keep)
            if extend(to: fix, longestInterval: longestInterval) { return }
        }
        finishLine(keep: keep)
        start = fix
        keep(fix)
    }

    /// Keeps the last fix.
    package mutating func finishLine(keep: (Location) -> Void) {
        guard let end = tail.take() else { return }
        (start, isMoving) = (end, false)
        (slowest, fastest) = (SIMD4(repeating: -.infinity), SIMD4(repeating: .infinity))
        keep(end)
    }

    private mutating func extend(to fix: Location, longestInterval: Double?) -> Bool {
        guard let start else { return false }
        let seconds = fix.timestamp - start.timestamp
        let way =
            SIMD2((fix.longitude - start.longitude).signedDegrees, fix.latitude - start.latitude)
            * start.coordinate.metresPerDegree
        let moves = isMoving || way.length > Self.tolerance || fix.speed ?? 0 >= Self.movingSpeed
        let along = SIMD4(way.x, way.y, (way.x + way.y) * 0.5.squareRoot(), (way.x - way.y) * 0.5.squareRoot())
        guard seconds <= longestInterval ?? (moves ? Self.movingInterval : Self.restingInterval),
            way.length <= Self.longestLine, all(along / seconds .>= slowest), all(along / seconds .<= fastest)
        else { return false }
        slowest = pointwiseMax(slowest, (along - Self.tolerance) / seconds)
        fastest = pointwiseMin(fastest, (along + Self.tolerance) / seconds)
        (tail, isMoving) = (fix, moves)
        return true
    }
}
