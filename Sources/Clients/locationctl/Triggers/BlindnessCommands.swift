import LocationClient

/// Runs the command for each cause of blindness: the daemon's as a whole, and each region's that is degraded.
struct BlindnessCommands {
    /// Thousands of regions can be degraded by one fix.
    private static let mostRegionCommands = 8

    private let action: Action
    private let retries: Bool
    private let regionTurns = AsyncSemaphore(places: mostRegionCommands)
    /// By region; nil stands for the daemon.
    private var running: [String?: Task<Void, any Error>] = [:]

    init(action: Action, retries: Bool) { (self.action, self.retries) = (action, retries) }

    mutating func begin(with event: Occurrence) {
        end(region: event.identifier)
        let limit = event.identifier == nil ? nil : regionTurns
        running[event.identifier] = Task { [action, retries] in
            try await action.run(for: event, retries: retries, limit: limit)
        }
    }

    /// The command for the end of a blindness follows the one for its start, unless another blindness comes first.
    mutating func resume(with event: Occurrence) {
        let earlier = running[event.identifier]
        earlier?.cancel()
        let limit = event.identifier == nil ? nil : regionTurns
        running[event.identifier] = Task { [action, retries] in
            _ = await earlier?.result
            try Task.checkCancellation()
            try await action.run(for: event, retries: retries, limit: limit)
        }
    }

    /// Ends the retries. A command that runs is left to finish.
    mutating func end(region: String?) { running.removeValue(forKey: region)?.cancel() }

    mutating func endAll() {
        for task in running.values { task.cancel() }
        running = running.filter { $0.key == nil }
    }
}
