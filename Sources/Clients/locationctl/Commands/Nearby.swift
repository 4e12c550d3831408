import CommandOptions
import Geodesy
import LocationClient
import LocationProtocol

extension Command {
    static let nearby = Command(
        name: "nearby", operands: "KIND", summary: "List the nearest places of a kind, such as fuel or marina.",
        options: [
            OptionSpec("near", value: "PLACE", help: "look around this place, not around the current fix"),
            OptionSpec("radius", value: "LENGTH", help: "look this far (default 5km)"),
            .limit, .language, .placesSocket,
        ] + OptionSpec.fixOptions,
        examples: ["fuel", "marina --near Monaco --radius 10nm", "shop=bakery"]
    ) { invocation in
        let options = invocation.options
        let kind = PlaceKind(rawValue: options.operands.joined(separator: " ").lowercased())
        guard kind.tag != nil else { throw UsageError(message: "KIND must be one of \(PlaceKind.choices)") }
        let radius = try options.length("radius", in: PlacesRequest.radii) ?? PlacesRequest.usualRadius
        let limit = try options.limit()
        let center =
            if let text = options.value("near") {
                try await invocation.locate(Place(text))
            } else {
                try await invocation.currentLocation().coordinate
            }
        try await invocation.list(
            .searchNearby(kind, near: center, radius: radius, language: options.value("language"), limit: limit),
            orSay: "no \(kind) was found within \(radius.roundedLengthText); try a larger --radius"
        ) { place in
            let way = Geodesy.Geodesic(from: center, to: place.coordinate)
            return [way.distance.roundedLengthText, way.bearing.directionText, place.coordinate.text, place.text]
        }
    }
}
