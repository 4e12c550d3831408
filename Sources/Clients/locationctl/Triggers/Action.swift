import CommandOptions
import Dispatch
import FoundationEssentials
import Glibc
import LocationClient
import LocationSupport

/// The user's command. No shell ever sees it, or the event.
struct Action {
    /// The pause after a failure doubles from one second up to this.
    private static let longestRetrySeconds = 15

    private let arguments: [String]

    init(_ arguments: [String]) throws(UsageError) {
        guard let program = arguments.first else {
            throw UsageError(message: "the command is missing; put it after --")
        }
        let folders = (ProcessInfo.processInfo.environment["PATH"] ?? "/bin:/usr/bin").split(separator: ":")
        let candidates = program.contains("/") ? [program] : folders.map { "\($0)/\(program)" }
        // A command that cannot run is reported at the start, and not only when the first event needs it.
        guard candidates.contains(where: { access($0, X_OK) == 0 }) else {
            throw UsageError(
                message:
                    "\(program.quoted) is not a program that you can run; give its arguments as separate words, or use sh -c"
            )
        }
        self.arguments = arguments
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
            Output.warn("\(arguments[0]) \(failure)\(retries ? "; trying again in \(pause) s" : "")")
            guard retries else { return }
            try await Task.sleep(for: .seconds(pause))
            pause = min(pause * 2, Self.longestRetrySeconds)
        }
    }

    private func attempt(_ event: Occurrence) async -> String? {
        let inherited = ProcessInfo.processInfo.environment.filter { !$0.key.hasPrefix("LOCATION_") }
        let environment = inherited.merging(event.variables) { $1 }
        return await withCheckedContinuation { continuation in
            DispatchQueue.global().async {
                continuation.resume(
                    returning: runProcess(arguments, environment: environment, input: event.line + [0x0A]))
            }
        }
    }
}
