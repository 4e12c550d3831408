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
        ],
        examples: ["walk.gpx", "drive.gpx --distance-filter 25 --accuracy 20"]
    ) { invocation in
        let options = invocation.options
        guard options.operands.count == 1, let path = options.operands.first, path != "-" else {
            throw UsageError(message: "record takes the name of one file, such as track.gpx")
        }
        let filters = try subscriptionOptions(options, for: [.location])
        var remaining = try options.wholeNumber("count", from: 1)
        try TrackFile.check(path, mayReplace: options.has("force"))
        var writer = GPXWriter(distanceFilter: filters.distanceFilter, minimumInterval: filters.minimumInterval)
        var file: TrackFile?
        for try await update in invocation.daemon.messages([.location], options: filters) {
            switch update {
            case .notice(let notice) where file == nil && notice.kind == .connected:
                file = try TrackFile(path: path, mayReplace: options.has("force"))
                Output.warn("recording to \(path.quoted); Ctrl-C ends it")
            case .notice(let notice):
                if file == nil, !options.has("wait"), let error = notice.cause { throw error }
                // A poor fix does not end the segment. A long run of them does, since the writer sees the pause.
                if notice.error?.code != .accuracyNotReached { writer.interrupt() }
                if invocation.wantsJSON { Output.print(json: notice.line) } else { Output.warn(notice.message) }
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
