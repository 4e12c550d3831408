/// Lets a fixed number of tasks in at once, in the order in which they came.
package actor AsyncSemaphore {
    private var free: Int
    private var waiting: [(ticket: UInt64, turn: CheckedContinuation<Void, any Error>)] = []
    private var lastTicket: UInt64 = 0

    package init(places: Int) { free = places }

    /// Unless this throws, `leave` must follow.
    package func enter() async throws {
        try Task.checkCancellation()
        guard free == 0 else {
            free -= 1
            return
        }
        lastTicket += 1
        let ticket = lastTicket
        try await withTaskCancellationHandler {
            try await withCheckedThrowingContinuation { waiting.append((ticket, $0)) }
        } onCancel: {
            Task { await self.withdraw(ticket) }
        }
    }

    /// The same, but a task that is cancelled still gets a place that is free.
    package func enterEvenIfCancelled() async throws { if free > 0 { free -= 1 } else { try await enter() } }

    package func leave() {
        if waiting.isEmpty { free += 1 } else { waiting.removeFirst().turn.resume() }
    }

    private func withdraw(_ ticket: UInt64) {
        guard let index = waiting.firstIndex(where: { $0.ticket == ticket }) else { return }
        waiting.remove(at: index).turn.resume(throwing: CancellationError())
    }
}
