import CommandOptions
import LocationClient
import LocationProtocol

extension Command {
    static let regionRemove = Command(
        name: "region remove", operands: "NAME...", summary: "Stop watching regions.", examples: ["anchor"]
    ) { invocation in
        let names = invocation.options.operands
        guard !names.isEmpty else {
            throw UsageError(message: "a name is missing; \"locationctl region list\" shows them")
        }
        var firstFailure: ExitStatus?
        try await invocation.daemon.send(names.map(Request.removeRegion)) { index, answer in
            switch answer {
            case .success where invocation.wantsJSON:
                Output.printJSON { $0.member("identifier", names[index]) }
            case .success:
                Output.print("Removed \(names[index])")
            case .failure(let error):
                let status = Output.report(error, asJSON: invocation.wantsJSON)
                firstFailure = firstFailure ?? status
            }
        }
        if let firstFailure { throw firstFailure }
    }
}
