/// Tells a message that a server refuses from a server that refuses everything, as for a device that it does not know.
///
/// Refused reports are skipped either way, so nothing waits behind them. But the stored place passes them only when a
/// later position is taken. After a long run, all is first offered once more.
package struct RefusalRun {
    package enum Outcome: Equatable {
        case advance(past: [Report])
        case rewind
    }

    private static let longRun = 10

    /// The newest of each kind since the first refusal.
    private var deferred: [String: Report] = [:]
    private var refusedPositions = 0
    private var hasRewound = false

    package init() {}

    package mutating func note(_ report: Report, wasTaken: Bool) -> Outcome {
        guard !wasTaken || !deferred.isEmpty else {
            if case .position = report { hasRewound = false }
            return .advance(past: [report])
        }
        switch report {
        case .event(let event) where event.sequence != nil: deferred[event.topic.rawValue] = report
        case .event, .snapshot: break
        case .position where !wasTaken: (deferred["position"], refusedPositions) = (report, refusedPositions + 1)
        case .position:
            let (passed, shouldRewind) = (
                Array(deferred.values) + [report], refusedPositions >= Self.longRun && !hasRewound
            )
            (deferred, refusedPositions, hasRewound) = ([:], 0, shouldRewind)
            return shouldRewind ? .rewind : .advance(past: passed)
        }
        return .advance(past: [])
    }
}
