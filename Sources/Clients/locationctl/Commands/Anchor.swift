import CommandOptions
import Geodesy
import LocationClient
import LocationProtocol
import LocationSupport

/// The region that the anchor is, here and on the map.
let anchorName = "anchor"
/// In metres.
private let usualRadius = 40.0

extension Command {
    static let anchorDrop = Command(
        name: "anchor drop", summary: "Start an anchor watch, with an alarm for dragging and for blindness.",
        options: [radiusOption("(default \(usualRadius.plain) m)")] + AnchorOffset.options + OptionSpec.fixOptions
            + OptionSpec.watchOptions,
        examples: ["", "--radius 150ft", "--radius 55m --distance 35m --bearing 310"]
    ) { invocation in
        let (options, daemon) = (invocation.options, invocation.daemon)
        let (radius, offset) = (try options.radius() ?? usualRadius, try AnchorOffset(options))
        var region = Region(identifier: anchorName, polygons: [])
        try options.apply(to: &region)
        let center = try await invocation.anchorPlace(at: offset, radius: radius)
        (region.shape, region.alarm) = (.circle(center: center, radius: radius), .outside)
        // The last anchorage's alarm and swing end with its region.
        if try await daemon.removeRegionIfPresent(anchorName) { Output.warn("this replaces the anchor that was down") }
        try await invocation.watch(region)
    }

    static let anchorSet = Command(
        name: "anchor set", operands: "[PLACE]",
        summary: "Change the radius or the place of the anchor, which stays armed.",
        options: [
            radiusOption(""), OptionSpec("at", value: "PLACE", help: "move the anchor to these coordinates"),
            OptionSpec("here", help: "move it to the current fix"),
        ] + AnchorOffset.options + OptionSpec.fixOptions + OptionSpec.watchOptions,
        examples: ["--radius 60", "47.2501,8.5003", "--distance 30m"]
    ) { invocation in
        let options = invocation.options
        let (newRadius, offset) = (try options.radius(), try AnchorOffset(options))
        let written = options.values("at") + (options.operands.isEmpty ? [] : [options.operands.joined(separator: " ")])
        let isFromHere = options.has("here") || offset != nil
        guard written.count + (isFromHere ? 1 : 0) <= 1 else {
            throw UsageError(message: "the anchor has one place; give coordinates, --here or --distance")
        }
        guard
            isFromHere || !written.isEmpty || newRadius != nil
                || OptionSpec.watchOptions.contains(where: { options.has($0.name) })
        else { throw UsageError(message: "nothing is to change; give --radius, coordinates, --here or --distance") }
        var region = try await explainingNoAnchor { try await invocation.daemon.region(anchorName).region }
        guard var (center, radius) = region.circle else {
            throw Failure("the region \(anchorName.quoted) is no circle; `locationctl anchor drop` replaces it")
        }
        try options.apply(to: &region)
        radius = newRadius ?? radius
        if let text = written.first { center = try point(text) }
        if isFromHere { center = try await invocation.anchorPlace(at: offset, radius: radius) }
        (region.shape, region.alarm) = (.circle(center: center, radius: radius), .outside)
        try await invocation.watch(region)
    }

    static let anchorStatus = Command(
        name: "anchor status", summary: "Show the distance to the anchor, and whether the watch is armed.",
        examples: ["--json"]
    ) { invocation in
        invocation.show(
            try await explainingNoAnchor { try await RegionReport(of: anchorName, from: invocation.daemon) })
    }

    static let anchorRaise = Command(
        name: "anchor raise", summary: "End the anchor watch, and any alarm of it.", examples: [""]
    ) {
        invocation in
        try await explainingNoAnchor { try await invocation.daemon.removeRegion(anchorName) }
        guard invocation.wantsJSON else { return Output.print("The anchor is raised, and its watch has ended.") }
        Output.printJSON { $0.member("identifier", anchorName) }
    }
}

private func radiusOption(_ note: String) -> OptionSpec {
    OptionSpec("radius", value: "LENGTH", help: "the rode, the way from bow to antenna, and some slack \(note)".trimmed)
}

private func point(_ text: String) throws(UsageError) -> Coordinate {
    guard case let points = try coordinates(in: [text]), points.count == 1 else {
        throw UsageError(message: "\(text.quoted) is not one point; give LAT,LON with decimal points")
    }
    return points[0]
}

private func explainingNoAnchor<Value>(_ work: () async throws -> Value) async throws -> Value {
    do { return try await work() } catch let error as LocationError where error.code == .notFound {
        throw LocationError(.notFound, "this user has no anchor down; `locationctl anchor drop` starts a watch")
    }
}

extension Invocation {
    fileprivate func anchorPlace(at offset: AnchorOffset?, radius: Double) async throws -> Coordinate {
        guard let offset else { return try await here(radius: radius) }
        guard offset.distance < radius else {
            throw UsageError(
                message: "at --distance \(offset.distance.lengthText) the boat would lie outside the circle of "
                    + "\(radius.lengthText); give a larger --radius")
        }
        let bearing = try await offset.bearing(from: daemon)
        return try await here(radius: radius).moved(offset.distance, toward: bearing)
    }

    /// Fails unless the watch is armed, so that a script can rely on it.
    fileprivate func watch(_ region: Region) async throws {
        try await daemon.addRegion(region)
        let report = try await RegionReport(of: anchorName, from: daemon, awaitsState: true)
        show(report)
        if !report.isArmed { throw report.state == .outside || report.isBeyondLimit ? ExitStatus.failure : .noLocation }
    }

    fileprivate func show(_ report: RegionReport) {
        defer { report.alarms?.warnIfUnheard() }
        guard !wantsJSON else {
            return Output.printJSON { json in
                report.write(to: &json)
                json.member("armed", report.isArmed)
                json.member("soundsAt", report.soundingDistance, decimals: 1)
            }
        }
        Output.print(
            labelled([
                "Watch": report.watchText,
                "Circle": report.region.shapeText,
                "To anchor": report.wayText,
                "Fix": report.status.fixText ?? "none",
                "Alarm": report.alarmText,
                "Listeners": report.alarms?.listeners.description,
            ]))
    }
}

extension RegionReport {
    /// A state can be from before a restart, so it takes a fix as well.
    fileprivate var isArmed: Bool {
        region.alarm == .outside && state == .inside && blindness == nil && proximity?.timestamp != nil
            && !isBeyondLimit
    }

    /// The exit is then only a matter of seconds.
    fileprivate var isBeyondLimit: Bool {
        guard let depth = proximity?.depth, let margin = proximity?.margin else { return false }
        return blindness == nil && -depth > margin
    }

    /// Metres from the anchor beyond which the fixes count towards the alarm.
    fileprivate var soundingDistance: Double? {
        guard isArmed, let radius = region.circle?.radius, let margin = proximity?.margin else { return nil }
        return radius + margin
    }

    fileprivate var watchText: String {
        guard region.alarm == .outside else {
            return "NOT ARMED: this region has no alarm for leaving it; `locationctl anchor drop` gives it one"
        }
        if state == .outside {
            return "DRAGGING: the boat is outside the circle" + (blindness.map { "; and BLIND: \($0)" } ?? "")
        }
        if let blindness { return "NOT ARMED, BLIND: \(blindness)" }
        if isBeyondLimit { return "ABOUT TO SOUND: the boat lies outside the circle" }
        if proximity?.timestamp == nil { return "NOT ARMED: no fix has come yet; see `locationctl status`" }
        guard isArmed else {
            return "NOT ARMED: the fixes cannot yet tell inside from outside; see `locationctl status`"
        }
        return "armed"
            + (soundingDistance.map { "; it sounds beyond about \($0.fixed(0)) m from the anchor, with this reception" }
                ?? "")
    }
}
