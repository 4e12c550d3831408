import CommandOptions
import LocationClient
import LocationProtocol

extension Command {
    static let geocode = Command(
        name: "geocode", operands: "TEXT", summary: "Find places by name or address, or the address of a point.",
        options: [
            OptionSpec("near", value: "PLACE", help: "rank places near this one higher"),
            .limit, .language, .placesSocket,
        ],
        examples: ["zurich", "Perth, Scotland", "Springfield --near Boston", "3.139,101.68685"]
    ) { invocation in
        let options = invocation.options
        guard !options.operands.isEmpty else {
            throw UsageError(message: "the place is missing; give a name, an address or LAT,LON")
        }
        let text = options.operands.joined(separator: " ")
        let point: Coordinate? = if case .point(let point) = try Place(text) { point } else { nil }
        let limit = try options.limit()
        var near: Coordinate?
        if let text = options.value("near") { near = try await invocation.locate(Place(text)) }
        try await invocation.list(
            .geocode(query: point?.text ?? text, near: near, language: options.value("language"), limit: limit),
            orSay: LocationError.noPlace(called: text).message
        ) { place in
            let remark = (point == nil ? place.offset ?? place.caveat : place.offset).map { " (\($0))" } ?? ""
            return [place.coordinate.text, place.text + remark, place.timeZone ?? ""]
        }
    }
}

extension Placemark {
    /// How far the address is from the point that was asked about. Without a locality, the name tells that.
    var offset: String? { locality == nil ? nil : distance.map { "\($0.roundedLengthText) away" } }
}
