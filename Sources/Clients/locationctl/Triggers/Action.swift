import CommandOptions
import LocationClient
import LocationSupport

/// What a trigger does about an event, and about a command that fails.
struct Action {
    /// The pause after a failure doubles from one second up to this.
    private static let longestRetrySeconds = 15

    private let program: UserProgram
    /// The exit statuses that give the event up.
    private let skips: [ChildProcess.Ending]

    init(_ options: ParsedOptions) throws(UsageError) {
        skips = try options.values("skip-status").map { text throws(UsageError) in
            guard let status = UInt8(text), status > 0 else {
                throw UsageError(message: "--skip-status must be an exit status from 1 to 255, not \(text.quoted)")
            }
            return .status(Int32(status))
        }
        program = try UserProgram(options)
    }

    /// With `retries` it goes on until the command succeeds or the task is cancelled. Each attempt takes a turn of
    /// `limit`.
    func run(for event: Occurrence, retries: Bool, limit: AsyncSemaphore? = nil) async throws {
        var pause = 1
        while true {
            // A cause that ends at once still runs the command.
            try await limit?.enterEvenIfCancelled()
            let failure = await attempt(event)
            await limit?.leave()
            guard let failure else { return }
            Output.warn("\(program.name) \(failure)\(retries ? "; trying again in \(pause) s" : "")")
            guard retries else { return }
            try await Task.sleep(for: .seconds(pause))
            pause = min(pause * 2, Self.longestRetrySeconds)
        }
    }

    /// Returns how it failed.
    private func attempt(_ event: Occurrence) async -> String? {
        do {
            let ending = try await program.run(for: event)
            guard skips.contains(ending) else { return ending == .status(0) ? nil : ending.description }
            Output.warn("\(program.name) \(ending), so the event is skipped")
            return nil
        } catch {
            return error.description
        }
    }
}
