/// Lets events of several topics through one at a time, lowest sequence number first.
actor SequenceGate {
    /// How long an event waits for an earlier one of another topic.
    private static let reorderWindow = Duration.milliseconds(50)

    private let topics: Int
    private var waiting: [(sequence: Int64, turn: CheckedContinuation<Void, Never>)] = []
    private var isTaken = false

    init(topics: Int) { self.topics = topics }

    func enter(with sequence: Int64) async {
        await withCheckedContinuation { turn in
            waiting.append((sequence, turn))
            if !isTaken { leave() }
        }
    }

    func leave() {
        isTaken = !waiting.isEmpty
        guard isTaken else { return }
        Task {
            // Each topic has its own connection, so an earlier event may be a moment behind.
            if waiting.count < topics { try? await Task.sleep(for: Self.reorderWindow) }
            waiting.sort { $0.sequence > $1.sequence }
            waiting.popLast()?.turn.resume()
        }
    }
}
