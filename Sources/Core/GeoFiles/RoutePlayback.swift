import Geodesy
import LocationModel

extension Route {
    /// A route of more seconds than this gets its fixes further apart.
    private static let mostFixes = 200_000.0
    /// Metres that a route is taken to have at least, so that nothing is divided by zero.
    private static let shortestLength = 1e-3

    /// What a receiver would report on the way: a fix each second, at each step's own pace.
    ///
    /// The corners alone would not do, since a replay takes a long straight for a gap in the fixes.
    package func fixes(leavingAt start: Timestamp) -> [Location] {
        let legs = zip(coordinates, coordinates.dropFirst()).map { Geodesic(from: $0, to: $1) }
        let length = legs.reduce(0) { $0 + $1.distance }
        let stretches = steps.filter { $0.expectedTravelTime > 0 }
        let duration = stretches.reduce(0) { $0 + $1.expectedTravelTime }
        // The server measures on a sphere, so its distances are scaled to the length on the ellipsoid.
        let scale = length / max(stretches.reduce(0) { $0 + $1.distance }, Self.shortestLength)
        let period = max(1, (duration / Self.mostFixes).rounded(.up))
        var (stretch, stretchTime, stretchStart) = (stretches[...], 0.0, 0.0)
        var (leg, legStart) = (legs[...], 0.0)
        var fixes: [Location] = []
        for time in stride(from: 0, to: duration, by: period) {
            while let step = stretch.first, stretch.count > 1, time >= stretchTime + step.expectedTravelTime {
                (stretchTime, stretchStart) = (stretchTime + step.expectedTravelTime, stretchStart + step.distance)
                stretch.removeFirst()
            }
            guard let step = stretch.first else { break }
            let covered = (stretchStart + step.distance * (time - stretchTime) / step.expectedTravelTime) * scale
            while let line = leg.first, leg.count > 1, covered >= legStart + line.distance {
                legStart += line.distance
                leg.removeFirst()
            }
            guard let line = leg.first else { break }
            let point = line.start.moved(covered - legStart, toward: line.bearing)
            fixes.append(Location(timestamp: start + time, coordinate: point))
        }
        let arrival = start + Double(fixes.count) * period
        return fixes + coordinates.suffix(1).map { Location(timestamp: arrival, coordinate: $0) }
    }
}
