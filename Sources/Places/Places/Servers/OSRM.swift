import LocationModel

/// The question for an OSRM server.
package enum OSRM {
    /// A `failure` is a valid answer, such as that no road is near. A fault of the server is thrown instead.
    package typealias Question = ServerQuestion<Result<[Route], LocationError>>

    private static let attribution = "Data © OpenStreetMap contributors, ODbL; routed by OSRM"

    /// `reach` is how many metres from a road a point may lie. Without it OSRM takes a road in another country.
    package static func route(
        from start: Coordinate, to end: Coordinate, mode: TravelMode, alternatives: Bool, reach: Double
    )
        -> Question
    {
        let points = [start, end].map {
            "\($0.longitude.text(decimals: coordinateDecimals)),\($0.latitude.text(decimals: coordinateDecimals))"
        }
        let radius = reach.text(decimals: 0)
        let parameters = [
            ("steps", "true"), ("overview", "full"), ("geometries", "geojson"), ("alternatives", String(alternatives)),
            ("radiuses", "\(radius);\(radius)"),
        ]
        return Question(path: "/route/v1/\(mode)/\(points[0]);\(points[1])", parameters: parameters) {
            status, body throws(Question.Nonsense) in
            guard let reply: Reply = Question.decode(body) else { throw Question.refusal(status: status, message: nil) }
            if reply.code == "NoRoute" { return .success([]) }
            let stray = reply.waypoints?.firstIndex { $0.distance ?? 0 > reach + 1 }
            if reply.code == "NoSegment" || stray != nil {
                let index = stray ?? reply.message?.last?.wholeNumberValue
                let which = index == 0 ? "the start" : index == 1 ? "the destination" : "the start or the destination"
                return .failure(
                    LocationError(
                        .notFound,
                        "\(which) is more than \(radius) m from any road that the \(mode) server knows; "
                            + "choose a point nearer to one, and check that the server's map covers it"))
            }
            guard status == 200, reply.code == "Ok", let ways = reply.routes, ways.allSatisfy(\.isSound) else {
                throw Question.refusal(status: status, message: reply.message)
            }
            return .success(ways.map(\.route))
        }
    }

    private struct Reply: Decodable {
        struct Waypoint: Decodable { let distance: Double? }

        let code: String
        let message: String?
        let waypoints: [Waypoint]?
        let routes: [Way]?
    }

    private struct Way: Decodable {
        struct Leg: Decodable {
            let summary: String?
            let steps: [OSRMStep]
        }

        let distance, duration: Double
        let geometry: Route.Line
        let legs: [Leg]

        var isSound: Bool {
            let steps = legs.flatMap(\.steps)
            return ([distance, duration] + steps.flatMap { [$0.distance, $0.duration] }).allSatisfy(
                (0...largestAmount).contains)
                && steps.allSatisfy { $0.point != nil } && !geometry.points.isEmpty
        }

        var route: Route {
            let steps = legs.flatMap(\.steps).compactMap { step in
                step.point.map {
                    Route.Step(
                        instruction: step.instruction, distance: step.distance, expectedTravelTime: step.duration,
                        coordinate: $0)
                }
            }
            return Route(
                name: legs.first?.summary?.nonEmpty, distance: distance, expectedTravelTime: duration,
                coordinates: geometry.points, steps: steps, attribution: attribution)
        }
    }
}
