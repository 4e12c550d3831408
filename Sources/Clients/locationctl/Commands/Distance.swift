import CommandOptions
import Geodesy
import LocationClient

/// Metres from which a distance is printed in kilometres.
private let shortestInKilometres = 10_000.0

extension Command {
    static let distance = Command(
        name: "distance", operands: "[FROM] TO", summary: "Print distance and bearing between places, or from here.",
        options: [.from, .placesSocket] + OptionSpec.fixOptions,
        examples: ["48.8584,2.2945", "London 'New York'", "51.4779,-0.0015 -33.857,151.215"]
    ) { invocation in
        let places = try places(in: invocation.options)
        guard let last = places.last, places.count <= 2 else {
            throw UsageError(
                message: "distance takes one or two points, each a name or LAT,LON; quote a name that has spaces")
        }
        let (start, end) = try await invocation.locate(from: places.dropLast().first, to: last)
        let reply = try await invocation.daemon.send(.distance(from: start, to: end))
        guard !invocation.wantsJSON else { return Output.print(json: reply.line) }
        let way: LocationClient.Geodesic = try reply.decode()
        Output.print(
            labelled([
                "From": start.text,
                "To": end.text,
                "Distance": way.distance < shortestInKilometres
                    ? way.distance.metersText : "\((way.distance / 1000).fixed(3)) km",
                "Bearing": way.bearing?.directionText,
            ]))
    }
}

private func places(in options: ParsedOptions) throws(UsageError) -> [Place] {
    let text = options.operands.joined(separator: " ")
    if let start = options.value("from") { return [try Place(start), try Place(text)] }
    // Two points in degrees and minutes can only be told apart by their quotes.
    let quoted = options.operands.compactMap { WrittenPoint($0).coordinate }
    if quoted.count == options.operands.count { return quoted.map(Place.point) }
    if options.operands.count == 2, quoted.count == 1, text.contains(where: \.isLetter) {
        return try options.operands.map(Place.init)
    }
    let isNumeric =
        switch WrittenPoint(text) {
        case .point, .unreadable: true
        case .words, .shortPlusCode: options.operands.count > 2 && !text.contains(where: \.isLetter)
        }
    return isNumeric ? try coordinates(in: options.operands).map(Place.point) : try options.operands.map(Place.init)
}
