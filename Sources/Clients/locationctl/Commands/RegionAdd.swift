import CommandOptions
import LocationClient
import LocationProtocol

/// The least metres that `--radius` takes.
let smallestRadius = 0.01
/// The least metres that `--required-accuracy` takes. Fixes state no finer one.
private let finestAccuracy = 0.001
/// How long `--here` waits for the region's state, and how often it asks.
private let firstStateTimeout = Duration.seconds(10)
private let firstStatePollPeriod = Duration.milliseconds(200)

extension Command {
    static let regionAdd = Command(
        name: "region add", operands: "NAME PLACE", summary: "Watch a circle, replacing any region of that name.",
        options: [
            OptionSpec("radius", value: "METRES", help: "the circle's radius (required)"),
            OptionSpec(
                "margin", value: "METRES", help: "how far past the boundary a fix must lie (default: by its accuracy)"),
            OptionSpec(
                "confirm-time", value: "SECONDS", help: "how long it must stay there (default: the daemon's rule)"),
            OptionSpec("dwell-time", value: "SECONDS", help: "report a dwell this long after entry"),
            OptionSpec("required-accuracy", value: "METRES", help: "let worse fixes decide nothing"),
            OptionSpec(
                "blind-time", value: "SECONDS", help: "report degraded after this long without a good enough fix"),
            OptionSpec("no-entry", help: "do not report entries"),
            OptionSpec("no-exit", help: "do not report exits"),
            OptionSpec("at", value: "PLACE", help: "centre it on this place: a name, an address or coordinates"),
            .placesSocket,
            OptionSpec("here", help: "centre it on the current fix, which the next three options choose"),
        ] + OptionSpec.fixOptions,
        examples: [
            "home 48.1173,11.5167 --radius 100", "town --at 'Perth, Scotland' --radius 3000",
            "anchor --here --radius 40 --accuracy 10",
        ]
    ) { invocation in
        let options = invocation.options
        guard let name = options.operands.first else {
            throw UsageError(message: "the region's name is missing; give NAME LAT,LON --radius METRES")
        }
        // All is checked before the wait for a fix.
        let given = try givenCenter(options)
        guard let radius = try options.amount("radius", of: "metres", in: smallestRadius...Region.largestRadius) else {
            throw UsageError(message: "the radius is missing; give --radius METRES")
        }
        let margin = try options.amount("margin", of: "metres")
        let confirmTime = try options.amount("confirm-time", of: "seconds")
        let dwellTime = try options.amount("dwell-time", of: "seconds")
        let requiredAccuracy = try options.amount("required-accuracy", of: "metres", in: finestAccuracy...largestAmount)
        let blindTime = try options.amount("blind-time", of: "seconds")

        let center =
            if let given { try await invocation.locate(given) } else { try await here(invocation, radius: radius) }
        var region = Region(identifier: name, center: center, radius: radius)
        region.margin = margin
        region.confirmTime = confirmTime
        region.dwellTime = dwellTime
        region.requiredAccuracy = requiredAccuracy
        region.blindTime = blindTime
        region.notifyOnEntry = !options.has("no-entry")
        region.notifyOnExit = !options.has("no-exit")
        try await invocation.daemon.addRegion(region)
        if !invocation.wantsJSON { Output.print("Added \(name): \(region.shapeText)") }
        let state = given == nil ? try await firstState(of: name, from: invocation.daemon) : nil
        if invocation.wantsJSON {
            Output.printJSON { json in
                json.members(of: region)
                json.member("state", state?.rawValue)
            }
        } else if let state {
            Output.print("State: \(state)")
        }
        if state == .unknown {
            Output.warn(
                "the fixes cannot yet tell inside from outside, so no exit can be reported; widen the region, or see `locationctl status`"
            )
        }
    }
}

/// Waits for the few fixes that decide a new region's state. Until then, leaving it would give no `exit`.
private func firstState(of identifier: String, from daemon: LocationManager) async throws -> Region.State {
    let deadline = ContinuousClock.now + firstStateTimeout
    while true {
        let state = try await daemon.regionState(identifier)
        guard state == .unknown, .now < deadline else { return state }
        try await Task.sleep(for: firstStatePollPeriod)
    }
}

/// Nil for `--here`.
private func givenCenter(_ options: ParsedOptions) throws(UsageError) -> Place? {
    let place = options.operands.dropFirst()
    if options.has("here") {
        guard place.isEmpty, !options.has("at") else {
            throw UsageError(message: "--here takes only the name; drop the point, and quote a name that has spaces")
        }
        return nil
    }
    if let stray = OptionSpec.fixOptions.first(where: { options.has($0.name) }) {
        throw UsageError(message: "--\(stray.name) only applies with --here; add that, or drop the option")
    }
    if let text = options.value("at") {
        guard place.isEmpty else {
            throw UsageError(message: "--at takes one place, and the region one name; quote those that have spaces")
        }
        return try Place(text)
    }
    if let text = place.first, place.count == 1 { return try Place(text) }
    // More words could be the rest of the region's name, so they are never looked up.
    let points = try coordinates(in: place)
    guard points.count == 1 else {
        throw UsageError(
            message: "a region has one centre; after its name give LAT,LON with decimal points, --at PLACE or --here")
    }
    return .point(points[0])
}

private func here(_ invocation: Invocation, radius: Double) async throws -> Coordinate {
    let location = try await invocation.currentLocation()
    if let accuracy = location.horizontalAccuracy, accuracy > radius {
        Output.warn(
            "this fix is only good to ±\(accuracy.metersText), more than the radius; --accuracy waits for a better one")
    }
    return location.coordinate
}
