import AlarmSound
import CommandOptions
import LocationClient
import LocationProtocol
import LocationSupport

/// How long the test sounds unless it is acknowledged, in seconds, and how long it may take to be raised.
private let usualTestDuration = 5.0
private let testTimeout = Duration.seconds(20)
private let testPollPeriod = Duration.milliseconds(200)

extension Command {
    static let alarmList = Command(
        name: "alarm list", summary: "List the alarms that stand, and say whether anything listens.",
        examples: ["--json"]
    ) { invocation in
        let reply = try await invocation.daemon.send(.listAlarms)
        guard !invocation.wantsJSON else { return Output.print(json: reply.line) }
        let list: AlarmList = try reply.decode()
        let rows = list.alarms.map {
            [$0.identifier, "\($0.state)", "\($0.cause)", "\($0.timestamp)", $0.reason ?? ""]
        }
        Output.print(
            rows.isEmpty ? ["No alarm stands."] : aligned([["NAME", "STATE", "CAUSE", "SINCE", "REASON"]] + rows))
        Output.print("Listeners: \(list.listeners)")
        list.warnIfUnheard()
    }

    static let alarmAcknowledge = Command(
        name: "alarm acknowledge", operands: "[NAME]...", summary: "Silence these alarms, or all that are raised.",
        examples: ["", "anchor"]
    ) { invocation in
        var names = invocation.options.operands
        if names.isEmpty {
            names = try await invocation.daemon.alarms().alarms.filter { $0.state == .raised }.map(\.identifier)
        }
        if names.isEmpty, !invocation.wantsJSON { Output.print("No alarm is raised.") }
        try await invocation.send(Request.acknowledgeAlarm, for: names.withoutRepeatedNames, saying: "Acknowledged")
        if names.contains(Region.alarmTest.identifier) { try await invocation.daemon.endAlarmTest() }
    }

    static let alarmSound = Command(
        name: "alarm sound", operands: "[-- COMMAND...]",
        summary: "Repeat a tone, or a command, while an alarm is raised or the daemon is lost.",
        options: [
            OptionSpec("device", value: "NAME", help: "the ALSA device for the tone (default: default)"),
            .commandTimeout,
        ],
        examples: ["", "--device plughw:CARD=Headphones", "-- ./siren"]
    ) { invocation in
        let daemon = LocationManager(
            socketPath: invocation.options.value("socket"), responseTimeout: watchfulResponseTimeout)
        try await Sounder(daemon: daemon, noise: noise(invocation.options)).run()
    }

    static let alarmTest = Command(
        name: "alarm test", summary: "Raise a real alarm for a moment, so that everything that listens sounds.",
        options: [
            OptionSpec(
                "duration", value: "SECONDS",
                help: "unless it is acknowledged sooner (default \(usualTestDuration.plain))")
        ], examples: ["--duration 60"]
    ) { invocation in
        let (daemon, duration) = (invocation.daemon, try invocation.options.amount("duration", of: "seconds"))
        let listeners = try await daemon.alarms().listeners
        guard listeners > 0 else { throw Failure("nothing would sound, since \(AlarmList.nobodyListens)") }
        let region = Region.alarmTest
        beforeInterruption { try? await daemon.endAlarmTest() }
        try await daemon.endAlarmTest()
        try await daemon.addRegion(region)
        func waitUntil(isRaised: Bool, for timeout: Duration) async -> Bool {
            let deadline = ContinuousClock.now + timeout
            while .now < deadline {
                let alarms = try? await daemon.alarms().alarms
                if alarms?.contains(where: { $0.identifier == region.identifier && $0.state == .raised }) == isRaised {
                    return true
                }
                try? await Task.sleep(for: testPollPeriod)
            }
            return false
        }
        let wasRaised = await waitUntil(isRaised: true, for: testTimeout)
        if wasRaised, !invocation.wantsJSON {
            Output.print("A test alarm is raised. Listeners: \(listeners). You should hear it now.")
        }
        let wasHeard =
            wasRaised ? await waitUntil(isRaised: false, for: .seconds(duration ?? usualTestDuration)) : false
        try await daemon.endAlarmTest()
        guard wasRaised else {
            throw Failure("the test alarm was not raised; see `locationctl status` and the daemon's log")
        }
        guard invocation.wantsJSON else { return Output.print(wasHeard ? "It was acknowledged." : "The test is over.") }
        Output.printJSON { json in
            json.member("listeners", listeners)
            json.member("acknowledged", wasHeard)
        }
    }
}

private func noise(_ options: ParsedOptions) throws -> Sounder.Noise {
    if let stray = [options.operands.isEmpty ? "timeout" : "device"].first(where: options.has) {
        throw UsageError(
            message: "--\(stray) applies only \(stray == "device" ? "without" : "with") a command; drop it")
    }
    guard options.operands.isEmpty else { return .command(try UserProgram(options, endsWhenCancelled: true)) }
    let speaker = Speaker(named: options.value("device") ?? "default")
    // A sounder that cannot sound must not count as a listener.
    try speaker.check()
    return .tone(speaker)
}

extension Region {
    /// Everybody is outside it, and with no fix it is blind at once.
    fileprivate static var alarmTest: Region {
        var region = Region(
            identifier: "locationctl alarm test", center: Coordinate(latitude: -89, longitude: 0), radius: 1)
        (region.alarm, region.blindTime, region.notifyOnEntry, region.notifyOnExit) = (.outside, 0, false, false)
        // One that a power cut leaves behind sounds only once.
        region.snoozeTime = largestAmount
        return region
    }
}

extension LocationManager {
    fileprivate func endAlarmTest() async throws { try await removeRegionIfPresent(Region.alarmTest.identifier) }
}

extension AlarmList {
    static let nobodyListens =
        "NOBODY IS LISTENING for alarms; run `locationctl alarm sound`, or from boot: "
        + "sudo systemctl enable --now locationctl-alarm@$USER"

    func warnIfUnheard() { if listeners == 0 { Output.warn("WARNING: " + Self.nobodyListens) } }
}

extension AlarmEvent {
    var text: String { "\(identifier) is \(cause)" + (reason.map { " (\($0))" } ?? "") }
}

extension [String] {
    /// For a sorted list, in which a user's alarm and the configuration's may share a name.
    fileprivate var withoutRepeatedNames: [String] { reduce(into: []) { if $0.last != $1 { $0.append($1) } } }
}
