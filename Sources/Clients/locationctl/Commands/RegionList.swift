import LocationClient

extension Command {
    static let regionList = Command(
        name: "region list", summary: "List your regions, and whether you are inside.", examples: ["--json"]
    ) { invocation in
        let entries = try await invocation.daemon.regions()
        if invocation.wantsJSON {
            for entry in entries {
                Output.printJSON { json in
                    json.members(of: entry.region)
                    json.member("state", entry.state.rawValue)
                    json.member("configured", entry.isConfigured ? true : nil)
                }
            }
        } else if entries.isEmpty {
            Output.print("This user has no regions. \"locationctl region add\" makes one.")
        } else {
            Output.print(aligned([["NAME", "STATE", "SHAPE", "OPTIONS"]] + entries.map(row)))
        }
    }
}

private func row(for entry: MonitoredRegion) -> [String] {
    let region = entry.region
    let options: [String?] = [
        region.margin.map { "margin \($0.plain) m" }, region.confirmTime.map { "confirm \($0.plain) s" },
        region.dwellTime.map { "dwell \($0.plain) s" }, region.requiredAccuracy.map { "accuracy \($0.plain) m" },
        region.blindTime.map { "blind after \($0.plain) s" }, region.notifyOnEntry ? nil : "no entry",
        region.notifyOnExit ? nil : "no exit", entry.isConfigured ? "configured" : nil,
    ]
    return [
        region.identifier, entry.state.rawValue, region.shapeText, options.compactMap(\.self).joined(separator: ", "),
    ]
}
