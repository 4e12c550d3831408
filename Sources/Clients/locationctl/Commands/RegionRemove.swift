import CommandOptions
import LocationClient
import LocationProtocol

extension Command {
    static let regionRemove = Command(
        name: "region remove", operands: "NAME...", summary: "Stop watching regions.",
        options: [OptionSpec("all", help: "remove all of your own")], examples: ["anchor", "--all"]
    ) { invocation in
        var names = invocation.options.operands
        if invocation.options.has("all") {
            guard names.isEmpty else { throw UsageError(message: "--all takes no names; give one or the other") }
            names = try await invocation.daemon.regions().filter { !$0.isConfigured }.map(\.region.identifier)
            if names.isEmpty, !invocation.wantsJSON { Output.print("This user has no regions to remove.") }
        } else if names.isEmpty {
            throw UsageError(message: "a name is missing; \"locationctl region list\" shows them")
        }
        try await invocation.send(Request.removeRegion, for: names, saying: "Removed")
    }
}

extension LocationManager {
    /// Says whether it was there.
    @discardableResult
    func removeRegionIfPresent(_ identifier: String) async throws -> Bool {
        do { try await removeRegion(identifier) } catch let error as LocationError where error.code == .notFound {
            return false
        }
        return true
    }
}

extension Invocation {
    /// Makes one request for each region. One that fails does not stop the others.
    func send(_ request: (String) -> Request, for names: [String], saying done: String) async throws {
        var firstFailure: ExitStatus?
        try await daemon.send(names.map(request)) { index, answer in
            switch answer {
            case .success where wantsJSON:
                Output.printJSON { $0.member("identifier", names[index]) }
            case .success:
                Output.print("\(done) \(names[index])")
            case .failure(let error):
                let status = Output.report(error, asJSON: wantsJSON)
                firstFailure = firstFailure ?? status
            }
        }
        if let firstFailure { throw firstFailure }
    }
}
