import CommandOptions
import LocationClient
import LocationProtocol

extension Command {
    static let geocode = Command(
        name: "geocode", operands: "TEXT", summary: "Find places by name or address, or the address of a point.",
        options: [
            OptionSpec("near", value: "PLACE", help: "rank places near this one higher"),
            OptionSpec("limit", value: "COUNT", help: "print at most so many (default 10)"),
            .language, .placesSocket,
        ],
        examples: ["zurich", "Perth, Scotland", "Springfield --near Boston", "3.139,101.68685"]
    ) { invocation in
        let options = invocation.options
        guard !options.operands.isEmpty else {
            throw UsageError(message: "the place is missing; give a name, an address or LAT,LON")
        }
        let place = try Place(options.operands.joined(separator: " "))
        let limit = try options.wholeNumber("limit", from: 1).map(Int.init(clamping:)) ?? PlacesRequest.usualLimit
        var near: Coordinate?
        if let text = options.value("near") { near = try await invocation.locate(Place(text)) }
        let language = options.value("language")
        let (request, nothing): (PlacesRequest, LocationError) =
            switch place {
            case .name(let name):
                (.geocode(query: name, near: near, language: language, limit: limit), .noPlace(called: name))
            case .point(let point):
                (.reverseGeocode(point, language: language), LocationError(.notFound, "no known place is near there"))
            }
        let (placemarks, line) = try await invocation.lookUp(request)
        if invocation.wantsJSON {
            Output.print(json: line)
        } else if !placemarks.isEmpty {
            let rows = placemarks.map { place in
                [
                    place.coordinate.text, place.text + (place.offset.map { " (\($0))" } ?? ""),
                    place.timeZone ?? "",
                ]
            }
            Output.print(aligned(rows) + [""] + placemarks.map(\.attribution).withoutRepeats)
        }
        if placemarks.isEmpty {
            Output.warn(nothing.message)
            throw ExitStatus.notFound
        }
    }
}

extension Placemark {
    /// How far the address is from the point that was asked about. Without a locality, the name tells that.
    var offset: String? { locality == nil ? nil : distance.map { "\($0.roundedLengthText) away" } }
}
