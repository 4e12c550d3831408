import CommandOptions
import LocationClient
import LocationProtocol

/// The least metres that `--radius` takes.
private let smallestRadius = 0.01
/// The least metres that `--required-accuracy` takes. Fixes state no finer one.
private let finestAccuracy = 0.001

extension OptionSpec {
    /// The options of a region that an anchor has too.
    static let watchOptions = [
        OptionSpec(
            "margin", value: "LENGTH", help: "how far past the boundary a fix must lie (default: by its accuracy)"),
        OptionSpec("confirm-time", value: "SECONDS", help: "how long it must stay there (default: the daemon's rule)"),
        OptionSpec("required-accuracy", value: "LENGTH", help: "let worse fixes decide nothing"),
        OptionSpec(
            "blind-time", value: "SECONDS", help: "be blind after this long without a good enough fix (default 30)"),
        OptionSpec(
            "snooze-time", value: "SECONDS", help: "raise an acknowledged alarm again after this long (default 300)"),
    ]
    /// The others.
    static let eventOptions = [
        OptionSpec("alarm", value: "SIDE", help: "raise an alarm when outside, or when inside; and when blind"),
        OptionSpec("dwell-time", value: "SECONDS", help: "report a dwell this long after entry"),
        OptionSpec("no-entry", help: "do not report entries"),
        OptionSpec("no-exit", help: "do not report exits"),
    ]
}

extension ParsedOptions {
    func radius() throws(UsageError) -> Double? { try length("radius", in: smallestRadius...Region.largestRadius) }

    /// Changes only the options that were given.
    func apply(to region: inout Region) throws(UsageError) {
        region.margin = try length("margin") ?? region.margin
        region.confirmTime = try amount("confirm-time", of: "seconds") ?? region.confirmTime
        region.dwellTime = try amount("dwell-time", of: "seconds") ?? region.dwellTime
        region.requiredAccuracy =
            try length("required-accuracy", in: finestAccuracy...largestAmount) ?? region.requiredAccuracy
        region.blindTime = try amount("blind-time", of: "seconds") ?? region.blindTime
        region.snoozeTime = try amount("snooze-time", of: "seconds") ?? region.snoozeTime
        if has("no-entry") { region.notifyOnEntry = false }
        if has("no-exit") { region.notifyOnExit = false }
        guard let word = value("alarm") else { return }
        guard let side = Region.AlarmSide(rawValue: word.lowercased()) else {
            throw UsageError(message: "--alarm must be \(RegionOption.expectedSide), not \(word.quoted)")
        }
        region.alarm = side
    }
}

extension MonitoredRegion {
    /// Those that differ from the defaults.
    var optionsText: String {
        let options: [String?] = [
            region.alarm.map { "alarm \($0)" }, region.margin.map { "margin \($0.lengthText)" },
            region.confirmTime.map { "confirm \($0.plain) s" }, region.dwellTime.map { "dwell \($0.plain) s" },
            region.requiredAccuracy.map { "accuracy \($0.lengthText)" },
            region.blindTime.map { "blind after \($0.plain) s" },
            region.snoozeTime.map { "snooze \($0.plain) s" }, region.notifyOnEntry ? nil : "no entry",
            region.notifyOnExit ? nil : "no exit", isConfigured ? "configured" : nil,
        ]
        return options.compactMap(\.self).joined(separator: ", ")
    }
}
