import CommandOptions
import LocationClient
import LocationProtocol
import LocationSupport
import Positioning

/// How long to wait for the sources. The daemon needs 3.3 s to be sure that a receiver gives no fix.
private let verdictTimeout = Duration.seconds(5)
/// Seconds between status messages: during that wait, and for `--watch` on a terminal and elsewhere.
private let verdictInterval = 0.5
private let screenInterval = 0.25
private let plainInterval = 1.0

extension Command {
    static let status = Command(
        name: "status", summary: "Show the sources, and why one gives no fix.",
        options: [
            OptionSpec("watch", help: "keep showing the fix, its age and accuracy, and the satellites"),
            OptionSpec("no-wake", help: "answer at once, and leave idle sources closed"), SpeedUnit.option,
        ],
        examples: ["--watch", "--no-wake --json"]
    ) { invocation in
        let mayWake = !invocation.options.has("no-wake")
        if invocation.options.has("watch") {
            guard mayWake else {
                throw UsageError(message: "--watch opens the sources; \"locationctl watch status\" leaves them closed")
            }
            return try await watchStatus(invocation)
        }
        var reply = try await invocation.daemon.send(.getStatus)
        if mayWake, try reply.decode(Status.self).sources?.contains(where: \.isWorthWaking) == true {
            reply = try await verdict(of: invocation.daemon) ?? reply
        }
        guard !invocation.wantsJSON else { return Output.print(json: reply.line) }
        let status: Status = try reply.decode()
        let general = [
            ["Location services", status.locationServicesEnabled ? "enabled" : "disabled"],
            ["Authorization", status.authorization.rawValue + (status.approximate == true ? ", approximate" : "")],
            ["Heading", status.headingAvailable ? "available" : "not available, except from the course"],
        ]
        let news: [(String, String?)] = [
            ("Fix", status.fixText), ("Regions", status.blindness.map { "BLIND: \($0)" }),
            ("History", status.history?.text),
        ]
        let known = news.compactMap { label, value in value.map { [label, $0] } }
        Output.print(aligned(general + known + (status.sources ?? []).flatMap(rows) + (status.compass?.rows ?? [])))
    }
}

extension SourceStatus {
    /// A replay is left closed: opening it would play fixes that were meant for the application under test.
    fileprivate var isWorthWaking: Bool { state != .tracking && !source.hasPrefix("replay:") }
    fileprivate var hasVerdict: Bool { state == .tracking || (reason != nil && reason != "connecting") }
    var stateText: String { state.rawValue + (active == true ? ", in use" : "") }
}

extension CompassStatus {
    fileprivate var rows: [[String]] {
        let details: KeyValuePairs<String, String?> = [
            "Calibrated": calibrated.map { $0 ? "yes" : "no; run `locationctl calibrate`" },
            "Tilt": accelerometer.map { "from \($0)" } ?? calibrated.map { _ in "no accelerometer, so keep it level" },
        ]
        return [[], ["Compass", sensor ?? "no sensor"]]
            + details.compactMap { label, value in value.map { ["  " + label, $0] } } + notes.map { ["  Note", $0] }
    }
}

/// Holds the sources open until each has a fix or a reason for having none.
private func verdict(of daemon: LocationManager) async throws -> Message? {
    let deadline = ContinuousClock.now + verdictTimeout
    var options = SubscriptionOptions()
    options.interval = verdictInterval
    for try await update in daemon.messages([.satellites, .status], options: options) {
        if let notice = update.notice, notice.kind == .disconnected, let error = notice.cause { throw error }
        guard let message = update.value, message.type == "status" else { continue }
        if try (message.decode(Status.self).sources ?? []).allSatisfy(\.hasVerdict) || .now >= deadline {
            return try await daemon.send(.getStatus)
        }
    }
    return nil
}

private func watchStatus(_ invocation: Invocation) async throws {
    let isLive = Screen.isAvailable && !invocation.wantsJSON
    var options = SubscriptionOptions()
    options.interval = isLive ? screenInterval : plainInterval
    var dashboard = Dashboard(speeds: try SpeedUnit(invocation.options))
    var screen: Screen?
    defer { screen?.close() }
    var isFirst = true
    let start = ContinuousClock.now
    for try await update in invocation.daemon.messages([.location, .satellites, .status], options: options) {
        if isFirst, let error = update.notice?.cause { throw error }
        if isFirst, isLive { screen = Screen() }
        isFirst = false
        if invocation.wantsJSON {
            if let line = update.value?.line ?? update.notice?.line { Output.print(json: line) }
            continue
        }
        let now = Uptime(seconds: start.duration(to: .now) / .seconds(1))
        try dashboard.note(update, at: now)
        // Drawing follows the periodic status, not the fixes, which may come much faster.
        guard update.value?.type == "status" || update.notice?.kind == .disconnected else { continue }
        if let screen {
            let size = screen.size
            screen.draw(dashboard.lines(at: now, width: size.columns, height: size.rows))
        } else {
            Output.print(dashboard.lines(at: now, width: nil, height: nil) + [""])
        }
    }
}

private func rows(for source: SourceStatus) -> [[String]] {
    let details: KeyValuePairs<String, String?> = [
        "State": source.stateText,
        "Reason": source.reason,
        "Not used": source.standing.map { "it \($0)" },
        "Device": source.device,
        "Baud rate": source.baud?.description,
        "Corrections": source.correctionAge.map { "\($0.fixed(1)) s old" }
            ?? (((try? SourceAddress(source.source))?.takesCorrections ?? false) ? "none has come" : nil),
        "Sentences": source.sentences?.description,
        "Corrupt": source.corruptSentences.flatMap { $0 > 0 ? "\($0) sentences" : nil },
        "Discarded": source.discardedBytes.flatMap { $0 > 0 ? "\($0) bytes" : nil },
    ]
    return [[], ["Source", source.source]] + details.compactMap { label, value in value.map { ["  " + label, $0] } }
}
