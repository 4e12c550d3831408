import CommandOptions
import LocationClient
import LocationProtocol

extension Command {
    static let distance = Command(
        name: "distance", operands: "[FROM] TO", summary: "Print distance and bearing between points, or from here.",
        options: OptionSpec.fixOptions, examples: ["48.8584,2.2945", "51.4779,-0.0015 -33.857,151.215"]
    ) { invocation in
        let points = try coordinates(in: invocation.options.operands)
        guard let end = points.last, points.count <= 2 else {
            throw UsageError(message: "distance takes one or two points; give [LAT,LON] LAT,LON")
        }
        let start = points.count == 2 ? points[0] : try await invocation.currentLocation().coordinate
        let reply = try await invocation.daemon.send(.distance(from: start, to: end))
        guard !invocation.wantsJSON else { return Output.print(json: reply.line) }
        let way: Geodesic = try reply.decode()
        Output.print(
            labelled([
                "From": start.text,
                "To": end.text,
                "Distance": way.distance < 10_000 ? way.distance.metersText : "\((way.distance / 1000).fixed(3)) km",
                "Bearing": way.bearing?.directionText,
            ]))
    }
}
