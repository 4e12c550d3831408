import CommandOptions
import LocationClient

extension Command {
    static let on = Command(
        name: "on", operands: "-- COMMAND...",
        summary: "Run a command for each event, with the event on its standard input.",
        options: [
            OptionSpec("region", value: "ID", help: "only this region's events; may be repeated"),
            OptionSpec("event", value: "EVENT", help: "\(Selection.names); may be repeated (default: the first three)"),
            OptionSpec(
                "name", value: "NAME", help: "keep a place under NAME: catch up after downtime, and retry failures"),
            .commandTimeout,
            OptionSpec(
                "skip-status", value: "N", help: "give the event up if the command exits with N; may be repeated"),
        ],
        examples: [
            "--region home --event enter -- ./open-garage",
            "--event blind --event resumed -- ./status-light",
            "--name fleet -- mosquitto_pub -q 1 -t van/7 -s",
        ]
    ) { invocation in
        let options = invocation.options
        let selection = try Selection(events: options.values("event"), regions: options.values("region"))
        let action = try Action(options)
        let bookmark = try options.value("name").map(Bookmark.init)
        let daemon = LocationManager(socketPath: options.value("socket"), responseTimeout: watchfulResponseTimeout)
        let trigger = Trigger(daemon: daemon, selection: selection, action: action, isNamed: bookmark != nil)
        try await withThrowingTaskGroup(of: Void.self) { group in
            group.addTask { try await trigger.watchConnection(retries: bookmark != nil) }
            if !selection.topics.isEmpty {
                group.addTask {
                    if let bookmark {
                        try await trigger.runJournal(from: bookmark)
                    } else {
                        try await trigger.runLive()
                    }
                }
            }
            try await group.next()
            group.cancelAll()
        }
    }
}
