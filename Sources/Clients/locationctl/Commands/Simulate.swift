import CommandOptions
import LocationClient
import LocationProtocol
import Positioning

/// Seconds between reports, and for which each holds.
private let period = 1.0
private let validity = 5.0
private let usualProvider = "simulate"

extension Command {
    static let simulate = Command(
        name: "simulate", operands: "PLACE", summary: "Pretend to be at a place, until Ctrl-C or the next simulate.",
        options: [
            OptionSpec("accuracy", value: "LENGTH", help: "the accuracy to state (default 1 m)"), .floor,
            OptionSpec("for", value: "SECONDS", help: "end after this long"),
            OptionSpec("provider", value: "NAME", help: "feed provider:NAME, if the daemon has several providers"),
            .placesSocket,
        ],
        examples: ["47.3127,9.6841 &", "Paris --accuracy 50 --for 60"]
    ) { invocation in
        let options = invocation.options
        let accuracy = try options.length("accuracy", in: 0.001...1e6) ?? 1
        let (floor, duration) = (try options.floor(), try options.amount("for", of: "seconds"))
        let place = try await invocation.locate(Place(options.operands.joined(separator: " ")))
        let name =
            if let named = options.value("provider") { named } else { try await providerToFeed(invocation.daemon) }
        let start = ContinuousClock.now
        var count = 0.0
        let ended = try await invocation.daemon.provide(name) {
            if count == 1 { announce(place, on: name, asJSON: invocation.wantsJSON) }
            try await Task.sleep(until: start + .seconds(min(count * period, duration ?? .infinity)))
            guard count == 0 || count * period < duration ?? .infinity else { return nil }
            // After a suspend, the reports that were missed are not made up for.
            count = count == 0 ? 1 : max(count + 1, (start.duration(to: .now) / .seconds(period)).rounded(.up))
            var fix = Location(timestamp: .now, coordinate: place)
            (fix.horizontalAccuracy, fix.floor, fix.quality) = (accuracy, floor, .simulated)
            return ProvidedLocation(fix, validFor: validity)
        }
        if let ended { Output.warn(ended) }
    }
}

/// `provider:simulate`, else the only provider that is not a bridge's.
private func providerToFeed(_ daemon: LocationManager) async throws -> String {
    let prefix = SourceAddress.providerPrefix
    let names = try await (daemon.status().sources ?? []).map(\.source).filter { $0.hasPrefix(prefix) }
        .map { String($0.dropFirst(prefix.count)) }.filter { $0 != "wifi" && $0 != "modem" }
    return names.count == 1 ? names[0] : usualProvider
}

private func announce(_ place: Coordinate, on name: String, asJSON: Bool) {
    let source = SourceAddress.name(ofProvider: name)
    guard asJSON else { return Output.print("Simulating \(place.text) on \(source).") }
    Output.printJSON { json in
        json.members(of: place)
        json.member("source", source)
    }
}
