import CommandOptions
import FoundationEssentials
import LocationSupport

extension OptionSpec {
    static let commandTimeout = OptionSpec(
        "timeout", value: "SECONDS", help: "end a command that takes longer than this")
}

/// The user's command. No shell ever sees it, or the event.
struct UserProgram {
    /// Seconds until a command that still runs is reported, and between later reports.
    private static let firstReport = 30.0
    private static let reportInterval = 300.0
    private static let shortestTimeout = 0.01

    private let arguments: [String]
    private let timeout: Double?
    private let endsWhenCancelled: Bool

    /// It takes the operands and `--timeout`.
    init(_ options: ParsedOptions, endsWhenCancelled: Bool = false) throws(UsageError) {
        guard let program = options.operands.first else {
            throw UsageError(message: "the command is missing; put it after --")
        }
        try ProgramCheck.require(program)
        (arguments, self.endsWhenCancelled) = (options.operands, endsWhenCancelled)
        timeout = try options.amount("timeout", of: "seconds", in: Self.shortestTimeout...largestAmount)
        if hasOwnGroup { beforeInterruption(ChildProcess.terminateAll) }
    }

    var name: String { arguments[0] }
    private var hasOwnGroup: Bool { endsWhenCancelled || timeout != nil }

    func run(for event: Occurrence) async throws(Failure) -> ChildProcess.Ending {
        let inherited = ProcessInfo.processInfo.environment.filter { !$0.key.hasPrefix("LOCATION_") }
        let child = try ChildProcess(
            arguments, environment: inherited.merging(event.variables) { $1 }, input: event.line + [0x0A],
            hasOwnGroup: hasOwnGroup)
        let supervisor = Task { try await supervise(child) }
        defer { supervisor.cancel() }
        return await withTaskCancellationHandler {
            await child.wait()
        } onCancel: {
            if endsWhenCancelled { child.terminate() }
        }
    }

    private func supervise(_ child: ChildProcess) async throws {
        var (elapsed, next) = (0.0, Self.firstReport)
        while next < timeout ?? .infinity {
            try await Task.sleep(for: .seconds(next - elapsed))
            (elapsed, next) = (next, next + Self.reportInterval)
            Output.warn(
                "\(name) still runs after \(elapsed.plain) s, and holds up what follows it; --timeout ends one that hangs"
            )
        }
        try await Task.sleep(for: .seconds((timeout ?? 0) - elapsed))
        Output.warn("\(name) took longer than --timeout, and is being ended")
        child.terminate()
    }
}
