import CommandOptions
import LocationClient
import LocationProtocol

extension Command {
    static let `where` = Command(
        name: "where", summary: "Print the current position.",
        options: OptionSpec.fixOptions + [
            OptionSpec("address", help: "also print the address, or the nearest town"), .language, .placesSocket,
            SpeedUnit.option,
        ],
        examples: ["--accuracy 10 --timeout 120", "--address", "--json"]
    ) { invocation in
        let speeds = try SpeedUnit(invocation.options)
        let location = try await invocation.currentLocation()
        var place: Placemark?
        if invocation.options.has("address") {
            let request = PlacesRequest.reverseGeocode(
                location.coordinate, language: invocation.options.value("language"))
            place = try await invocation.lookUp(request).placemarks.first
            if place == nil { Output.warn("no known place is near here") }
        }
        guard !invocation.wantsJSON else {
            return Output.printJSON { json in
                json.member("type", "location")
                json.members(of: location)
                if let place { json.member("placemark") { $0.members(of: place) } }
            }
        }
        let verticalAccuracy = location.verticalAccuracy.map { " ±\($0.metersText)" } ?? ""
        Output.print(
            labelled([
                "Position": location.coordinate.text,
                "Address": place.map { $0.text + ($0.offset.map { " (\($0))" } ?? "") },
                "Time zone": place?.timeZone,
                "Accuracy": location.horizontalAccuracy.map { "±\($0.metersText)" },
                "Altitude": location.altitude.map { $0.metersText + verticalAccuracy },
                "Floor": location.floor?.description,
                "Speed": location.speed.map(speeds.text),
                "Course": location.course?.directionText,
                "Time": location.timestamp.description,
                "Age": location.age.map { "\($0.fixed(1)) s" },
                "Quality": location.quality?.rawValue,
                "Satellites": location.satellites?.description,
                "Source": location.source,
                "Map data": place?.attribution,
            ]))
    }
}
