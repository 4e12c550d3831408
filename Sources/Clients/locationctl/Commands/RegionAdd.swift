import CommandOptions
import LocationClient

extension Command {
    static let regionAdd = Command(
        name: "region add", operands: "NAME PLACE", summary: "Watch a circle, replacing any region of that name.",
        options: [
            OptionSpec("radius", value: "LENGTH", help: "the circle's radius (required), such as 40, 130ft or 0.5nm"),
            OptionSpec("no-wait", help: "print the state as it is, even if no fix has decided it yet"),
            OptionSpec("at", value: "PLACE", help: "centre it on this place: a name, an address or coordinates"),
            .placesSocket,
            OptionSpec("here", help: "centre it on the current fix, which the next three options choose"),
        ] + OptionSpec.fixOptions + OptionSpec.eventOptions + OptionSpec.watchOptions,
        examples: [
            "home 48.1173,11.5167 --radius 100", "town --at 'Perth, Scotland' --radius 3000",
            "van --here --radius 150ft --alarm outside",
        ]
    ) { invocation in
        let options = invocation.options
        guard let name = options.operands.first else {
            throw UsageError(message: "the region's name is missing; give NAME LAT,LON --radius METRES")
        }
        // All is checked before the wait for a fix.
        let given = try givenCenter(options)
        guard let radius = try options.radius() else {
            throw UsageError(message: "the radius is missing; give --radius METRES")
        }
        var region = Region(identifier: name, polygons: [])
        try options.apply(to: &region)

        let center =
            if let given { try await invocation.locate(given) } else { try await invocation.here(radius: radius) }
        region.shape = .circle(center: center, radius: radius)
        try await invocation.daemon.addRegion(region)
        if !invocation.wantsJSON { Output.print("Added \(name): \(region.shapeText)") }
        let waits = !options.has("no-wait")
        let report = try await RegionReport(of: name, from: invocation.daemon, awaitsState: waits)
        if invocation.wantsJSON { Output.printJSON(report.write) } else { Output.print("State: \(report.stateText)") }
        if waits, report.state == .unknown, report.blindness == nil {
            Output.warn("the fixes cannot yet tell inside from outside; widen the region, or see `locationctl status`")
        }
        report.alarms?.warnIfUnheard()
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

extension Invocation {
    /// The centre of a circle that is laid around the current fix.
    func here(radius: Double) async throws -> Coordinate {
        let location = try await measuredLocation()
        if let accuracy = location.horizontalAccuracy, accuracy > radius {
            Output.warn(
                "this fix is only good to ±\(accuracy.metersText), more than the radius; give a larger --radius")
        }
        return location.coordinate
    }

    /// Wi-Fi or a cell answers while the receiver starts, and a circle around that would be left at its first fix.
    private func measuredLocation() async throws -> Location {
        let start = ContinuousClock.now
        var location = try await currentLocation()
        guard location.isFromSurroundings else { return location }
        Output.warn("waiting for a receiver, since Wi-Fi or a cell is too rough for this")
        let timeout = try options.amount("timeout", of: "seconds") ?? usualTimeout
        while start.duration(to: .now) < .seconds(timeout) {
            try await Task.sleep(for: Self.receiverPoll)
            // It asks for the best, which opens the receiver.
            location = try await daemon.location(maximumAge: usualMaximumAge, timeout: timeout)
            if !location.isFromSurroundings, try location.assumedAccuracy <= options.accuracy().meters ?? .infinity {
                return location
            }
        }
        throw LocationError(
            .accuracyNotReached,
            "no receiver has a fix that is good enough; give the place yourself, which `locationctl where` shows")
    }

    private static let receiverPoll = Duration.milliseconds(500)
}
