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
                    json.member("blindness", entry.blindness)
                }
            }
        } else if entries.isEmpty {
            Output.print("This user has no regions. \"locationctl region add\" makes one.")
        } else {
            Output.print(aligned([["NAME", "STATE", "SHAPE", "OPTIONS"]] + entries.map(row)))
            let reasons = Set(entries.compactMap(\.blindness)).sorted().map { ["Blind", $0] }
            Output.print([""] + aligned([["Fix", try await invocation.daemon.status().fixText ?? "none"]] + reasons))
        }
    }
}

private func row(for entry: MonitoredRegion) -> [String] {
    let state = entry.state.rawValue + (entry.blindness == nil ? "" : ", BLIND")
    return [entry.region.identifier, state, entry.region.shapeText, entry.optionsText]
}
