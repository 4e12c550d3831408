import Glibc
import LocationSupport

/// Averages directions as vectors, so that 359° and 1° give 0°.
///
/// Noise and shaking go back and forth, but a turn goes one way, and an average would lag behind it. So the newest
/// samples get the more weight the straighter the path through the window is.
struct DirectionSmoother {
    /// In seconds. Older samples have no weight.
    private static let window = 0.32
    /// A result that is shorter than this share of the newest sample has no useful direction.
    private static let shortestResult = 0.1

    /// How many of the newest samples stand for the present in a steady turn.
    private let samplesInTurn: Int
    private var recent: [(direction: Vector, time: Uptime)] = []

    init(samplesInTurn: Int) { self.samplesInTurn = samplesInTurn }

    mutating func smooth(_ direction: Vector, now: Uptime) -> Vector {
        recent.removeAll { now - $0.time > Self.window }
        recent.append((direction, now))
        let directions = recent.map(\.direction)
        let path = zip(directions, directions.dropFirst()).reduce(0) { $0 + ($1.1 - $1.0).length }
        let straightness = path > 0 ? (direction - directions[0]).length / path : 0
        let (mean, newest) = (directions.mean, Array(directions.suffix(samplesInTurn)).mean)
        let result = mean + (newest - mean) * straightness
        // Half-way through an about-turn the directions cancel.
        return result.length < Self.shortestResult * direction.length ? direction : result
    }

    mutating func smooth(degrees: Double, now: Uptime) -> Double {
        let result = smooth(Vector(sin(degrees.radians), cos(degrees.radians), 0), now: now)
        return atan2(result.x, result.y).degrees.compassDegrees
    }
}
