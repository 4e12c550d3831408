import LocationClient
import LocationProtocol

extension Command {
    static let status = Command(
        name: "status", summary: "Show the sources, and why one gives no fix.", examples: ["--json"]
    ) { invocation in
        let reply = try await invocation.daemon.send(.getStatus)
        guard !invocation.wantsJSON else { return Output.print(json: reply.line) }
        let status: Status = try reply.decode()
        let general = [
            ["Location services", status.locationServicesEnabled ? "enabled" : "disabled"],
            ["Authorization", status.authorization.rawValue],
            ["Heading", status.headingAvailable ? "available" : "not available"],
        ]
        Output.print(aligned(general + (status.sources ?? []).flatMap(rows)))
    }
}

private func rows(for source: SourceStatus) -> [[String]] {
    let details: KeyValuePairs<String, String?> = [
        "State": source.state.rawValue + (source.active == true ? ", in use" : ""),
        "Reason": source.reason,
        "Device": source.device,
        "Baud rate": source.baud?.description,
        "Sentences": source.sentences?.description,
        "Corrupt": source.corruptSentences.flatMap { $0 > 0 ? "\($0) sentences" : nil },
        "Discarded": source.discardedBytes.flatMap { $0 > 0 ? "\($0) bytes" : nil },
    ]
    return [[], ["Source", source.source]] + details.compactMap { label, value in value.map { ["  " + label, $0] } }
}
