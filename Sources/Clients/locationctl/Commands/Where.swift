import CommandOptions
import LocationClient
import LocationProtocol

extension Command {
    static let `where` = Command(
        name: "where", summary: "Print the current position.", options: OptionSpec.fixOptions,
        examples: ["--accuracy 10 --timeout 120", "--json"]
    ) { invocation in
        let location = try await invocation.currentLocation()
        guard !invocation.wantsJSON else {
            return Output.printJSON { json in
                json.member("type", "location")
                json.members(of: location)
            }
        }
        let verticalAccuracy = location.verticalAccuracy.map { " ±\($0.metersText)" } ?? ""
        Output.print(
            labelled([
                "Position": location.coordinate.text,
                "Accuracy": location.horizontalAccuracy.map { "±\($0.metersText)" },
                "Altitude": location.altitude.map { $0.metersText + verticalAccuracy },
                "Speed": location.speed?.speedText,
                "Course": location.course?.directionText,
                "Time": location.timestamp.description,
                "Age": location.age.map { "\($0.fixed(1)) s" },
                "Quality": location.quality?.rawValue,
                "Satellites": location.satellites?.description,
                "Source": location.source,
            ]))
    }
}
