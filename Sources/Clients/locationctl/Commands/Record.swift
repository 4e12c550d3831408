import CommandOptions
import GeoFiles
import LocationClient
import LocationSupport

extension Command {
    static let record = Command(
        name: "record", operands: "FILE", summary: "Write a GPX track until Ctrl-C.",
        options: OptionSpec.locationFilters + [
            OptionSpec("count", value: "N", help: "end after N points", short: "n"), .wait,
            OptionSpec("force", help: "replace FILE if it exists"),
            OptionSpec("append", help: "go on with FILE if it exists, in a new segment"),
        ],
        examples: ["walk.gpx", "drive.gpx --distance-filter 25 --accuracy 20"]
    ) { invocation in
        let options = invocation.options
        guard options.operands.count == 1, let path = options.operands.first, path != "-" else {
            throw UsageError(message: "record takes the name of one file, such as track.gpx")
        }
        let filters = try subscriptionOptions(options, for: [.location])
        var remaining = try options.wholeNumber("count", from: 1)
        guard !options.has("force") || !options.has("append") else {
            throw UsageError(message: "--force would throw away what --append keeps; give one of them")
        }
        let mode: TrackFile.Mode = options.has("append") ? .append : options.has("force") ? .replace : .create
        try TrackFile.check(path, mode: mode)
        var writer = GPXWriter(distanceFilter: filters.distanceFilter, minimumInterval: filters.minimumInterval)
        var file: TrackFile?
        for try await update in invocation.daemon.messages([.location], options: filters) {
            switch update {
            case .notice(let notice) where file == nil && notice.kind == .connected:
                file = try TrackFile(path: path, mode: mode)
                Output.warn("recording to \(path.quoted); Ctrl-C ends it")
            case .notice(let notice):
                if file == nil, !options.has("wait"), let error = notice.cause { throw error }
                // A poor fix does not end the segment. A long run of them does, since the writer sees the pause.
                if notice.error?.code != .accuracyNotReached { writer.interrupt() }
                if invocation.wantsJSON {
                    Output.print(json: notice.line)
                } else {
                    Output.warn(notice.message.withFlags)
                }
            case .value(let message):
                guard message.type == "location", let text = writer.text(of: try message.decode()) else { continue }
                try file?.append(text)
                if invocation.wantsJSON { Output.print(json: message.line) }
                remaining = remaining.map { $0 - 1 }
                if remaining == 0 { return }
            }
        }
    }
}
