import LocationSupport

/// Chooses which of several serial receivers to listen to. Only the chosen one is open, so only its health is known.
package struct PortChooser {
    /// How long each receiver is listened to once all have failed: enough to try every rate.
    private static let turnInSeconds = 15.0

    private var current: String?
    private var turnStarted = Uptime(seconds: 0)
    /// Ports that have had a problem since they were plugged in.
    private var failed: Set<String> = []

    package init() {}

    /// The port to listen to. `hasProblem` is about the port that the last call chose.
    package mutating func choose(among ports: [String], hasProblem: Bool, now: Uptime) -> String? {
        if hasProblem, let current { failed.insert(current) }
        failed.formIntersection(ports)
        let working = ports.preferring(current) { $0 == current ? !hasProblem : !failed.contains($0) }
        let chosen = working ?? nextInTurn(among: ports, now: now)
        if chosen != current { (current, turnStarted) = (chosen, now) }
        return chosen
    }

    /// The chosen port was closed. The next choice starts afresh, but still knows which ports have failed.
    package mutating func release() { current = nil }

    private func nextInTurn(among ports: [String], now: Uptime) -> String? {
        guard let index = ports.firstIndex(where: { $0 == current }) else { return ports.first }
        return now - turnStarted < Self.turnInSeconds ? current : ports[(index + 1) % ports.count]
    }
}
