import LocationModel

extension Route {
    /// The geodesic, with a corner every so many metres, so that a map draws its curve.
    package static func direct(from start: Coordinate, to end: Coordinate) -> Route {
        let cornerSpacing = 50_000.0
        let way = Geodesic(from: start, to: end)
        let parts = Int(way.distance / cornerSpacing) + 1
        let between = (1..<parts).map { way.point(at: Double($0) / Double(parts)) }
        let heading = "Head \(Int(way.bearing.rounded()) % 360)° from true north, over whatever lies in the way"
        return Route(
            distance: way.distance, expectedTravelTime: 0, coordinates: [start] + between + [end],
            steps: [
                Step(instruction: heading, distance: way.distance, expectedTravelTime: 0, coordinate: start),
                Step(instruction: "Arrive at the destination", distance: 0, expectedTravelTime: 0, coordinate: end),
            ].suffix(way.distance > 0 ? 2 : 1),
            bearing: way.distance > 0 ? way.bearing : nil, attribution: "")
    }
}
