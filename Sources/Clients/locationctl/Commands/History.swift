import CommandOptions
import History
import LocationClient
import LocationProtocol
import LocationSupport

private let fewestKeepDays = 0.0001

extension Command {
    static let historyOn = Command(
        name: "history on", summary: "Keep a history of positions (root only).",
        options: [
            OptionSpec("keep-days", value: "DAYS", help: "erase what is older (default: as before, at first 30)")
        ],
        examples: ["", "--keep-days 365"]
    ) { invocation in
        let days = try invocation.options.amount("keep-days", of: "days", in: fewestKeepDays...Limits.historyDays)
        _ = try await invocation.daemon.send(.setHistory(isEnabled: true, keepDays: days))
        try await invocation.showHistoryStatus()
    }

    static let historyOff = Command(
        name: "history off", summary: "Stop recording, and keep what is stored until it is old (root only).",
        examples: [""]
    ) { invocation in
        _ = try await invocation.daemon.send(.setHistory(isEnabled: false, keepDays: nil))
        try await invocation.showHistoryStatus()
    }

    static let historyErase = Command(
        name: "history erase", summary: "Erase the history, or a part of it (root only).", options: OptionSpec.timeSpan,
        examples: ["", "--from '2026-03-14 18:00' --to '2026-03-14 23:00'"]
    ) { invocation in
        let span = try invocation.options.timeSpan()
        _ = try await invocation.daemon.send(.eraseHistory(span))
        guard !invocation.wantsJSON else { return Output.printJSON { $0.members(of: span) } }
        let ends = [span.from.map { " from \($0.localText)" }, span.to.map { " to \($0.localText)" }]
        Output.print("Erased the history\(ends.compactMap(\.self).joined()).")
    }

    static let historyExport = Command(
        name: "history export", summary: "Print the history as GPX, GeoJSON or CSV.",
        options: OptionSpec.timeSpan + [
            OptionSpec("format", value: "FORMAT", help: "gpx (the default), geojson or csv")
        ],
        examples: ["--from yesterday --to yesterday > passage.gpx", "--from 12h --format csv"]
    ) { invocation in
        let (span, name) = (try invocation.options.timeSpan(), invocation.options.value("format"))
        guard let format = TrackExport.Format(rawValue: name?.lowercased() ?? "gpx") else {
            throw UsageError(message: "--format must be gpx, geojson or csv, not \((name ?? "").quoted)")
        }
        guard !invocation.wantsJSON || name != nil else {
            return try await invocation.readHistory(span) {
                for point in $0 { Output.print(json: Event.location(point).line.dropLast()) }
            }
        }
        var export = TrackExport(as: format)
        // A refusal must leave no file that looks like an empty history.
        var opening: String? = export.opening
        try await invocation.readHistory(span) { points in
            Output.write((opening.take() ?? "") + points.map { export.text(of: $0) }.joined())
        }
        Output.write(export.closing())
    }

    static let historyTrips = Command(
        name: "history trips", summary: "List the trips in the history, with their distances and stops.",
        options: OptionSpec.timeSpan, examples: ["--from '7 days ago'", "--json"]
    ) { invocation in
        var points: [Location] = []
        try await invocation.readHistory(invocation.options.timeSpan()) { points += $0 }
        let trips = Trip.all(in: points)
        if invocation.wantsJSON {
            for trip in trips { Output.printJSON(trip.write) }
        } else {
            Output.print(
                trips.isEmpty
                    ? ["No trips."]
                    : aligned([["START", "END", "DISTANCE", "STOPS", "FROM", "TO"]] + trips.flatMap(\.rows)))
        }
    }
}

extension Invocation {
    fileprivate func showHistoryStatus() async throws {
        let history = try await daemon.status().history
        guard wantsJSON else { return Output.print("History: \(history?.text ?? "off")") }
        Output.printJSON { json in if let history { json.members(of: history) } else { json.member("enabled", false) } }
    }

    /// Says why there is nothing, or why there may be less than there should be.
    fileprivate func readHistory(_ span: TimeSpan, each: ([Location]) -> Void) async throws {
        var isEmpty = true
        try await daemon.readHistory(span) { points in
            isEmpty = isEmpty && points.isEmpty
            each(points)
        }
        let history = try await daemon.status().history
        if let problem = history?.problem { Output.warn(problem) }
        guard isEmpty else { return }
        let cure = history?.enabled == true ? "" : "; it is off, and `sudo locationctl history on` starts it"
        Output.warn("the history has no positions\(span == .always ? "" : " from that time")\(cure)")
    }
}

extension HistoryStatus {
    var text: String {
        let state = enabled ? "on" : "off, but for regions with an alarm"
        return "\(state); positions are kept for \(keepDays.plain) days" + (problem.map { "; FAILING: \($0)" } ?? "")
    }
}

extension Trip {
    fileprivate var rows: [[String]] {
        let own = [
            start.timestamp.localText, end.timestamp.localText, distance.roundedLengthText, "\(stops.count)",
            start.coordinate.text, end.coordinate.text,
        ]
        return [own]
            + stops.map { ["  " + $0.arrival.localText, "  " + $0.departure.localText, "", "stop", $0.place.text] }
    }

    fileprivate func write(to json: inout JSONWriter) {
        json.member("start", start.timestamp)
        json.member("end", end.timestamp)
        json.member("distance", distance, decimals: 1)
        json.member("from") { $0.members(of: start.coordinate) }
        json.member("to") { $0.members(of: end.coordinate) }
        json.key("stops")
        json.array(stops) { json, stop in
            json.object { json in
                json.member("arrival", stop.arrival)
                json.member("departure", stop.departure)
                json.members(of: stop.place)
            }
        }
    }
}
