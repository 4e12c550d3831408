import LocationModel
import LocationProtocol

/// One iteration of a monitor's events.
///
/// The daemon has no event for a region that is added or removed, or that turns out to be outside. So the list is read
/// again now and then.
final class MonitorSession {
    enum Input: Sendable {
        case update(Update<RegionEvent>)
        case added
        case removed(String)
        case timeToList
    }

    typealias Inputs = AsyncThrowingStream<Input, any Error>

    /// The wait before the next list. It doubles each time, and is longest at once when all is known.
    private static let pauses: ClosedRange<Duration> = .milliseconds(100)...Duration.seconds(5)
    /// While a state is open, the wait grows only to this.
    private static let longestUnsettledPause = Duration.seconds(1)

    private let monitor: LocationMonitor
    private let continuation: Inputs.Continuation
    private var inputs: Inputs.AsyncIterator
    private let forwarder: Task<Void, Never>
    private var timer: Task<Void, Never>?
    private var pause = pauses.upperBound
    private var due: ArraySlice<Update<LocationMonitor.Event>> = []
    /// Events up to here came before the first list. Nil until then.
    private var startSequence: Int64?
    private var told = ToldStates()

    init(_ monitor: LocationMonitor) {
        let (stream, continuation) = Inputs.makeStream()
        (self.monitor, self.continuation, inputs) = (monitor, continuation, stream.makeAsyncIterator())
        forwarder = Task {
            do {
                for try await update in monitor.manager.regionUpdates() {
                    if let own = monitor.own(update) { continuation.yield(.update(own)) }
                }
                continuation.finish()
            } catch {
                continuation.finish(throwing: error)
            }
        }
        let key = ObjectIdentifier(self)
        monitor.listeners.withLock { $0[key] = continuation }
    }

    deinit {
        forwarder.cancel()
        timer?.cancel()
        let key = ObjectIdentifier(self)
        monitor.listeners.withLock { $0[key] = nil }
    }

    func next() async throws -> Update<LocationMonitor.Event>? {
        while due.isEmpty {
            switch try await inputs.next() {
            case nil: return nil
            case .update(.value(let crossing)):
                guard crossing.sequence ?? .max > startSequence ?? 0, let event = told.event(for: crossing) else {
                    continue
                }
                due.append(.value(event))
            case .update(.notice(let notice)):
                due.append(.notice(notice))
                guard notice.kind == .connected else { continue }
                // After an outage the journal may be a new one, which counts from 1 again.
                startSequence = startSequence == nil ? notice.place?.sequence ?? 0 : 0
                try await list()
            case .added:
                if startSequence != nil, pause > Self.pauses.lowerBound { listAgain(after: Self.pauses.lowerBound) }
            case .removed(let identifier): told.forget(identifier)
            case .timeToList: try await list()
            }
        }
        return due.popFirst()
    }

    private func list() async throws {
        do {
            due += told.events(for: try await monitor.regions()).map(Update.value)
        } catch is ConnectionError {
            // The subscription tells of the outage.
        }
        let sooner = pause == Self.pauses.upperBound ? Self.pauses.lowerBound : pause
        listAgain(after: told.isUnsettled ? min(sooner * 2, Self.longestUnsettledPause) : Self.pauses.upperBound)
    }

    private func listAgain(after wait: Duration) {
        pause = wait
        timer?.cancel()
        timer = Task { [continuation] in
            if (try? await Task.sleep(for: wait)) != nil { continuation.yield(.timeToList) }
        }
    }
}

extension LocationMonitor {
    /// With the monitor's own identifier. Nil if it is about another region.
    fileprivate func own(_ update: Update<RegionEvent>) -> Update<RegionEvent>? {
        switch update {
        case .value(var crossing):
            guard let identifier = identifier(of: crossing.identifier) else { return nil }
            crossing.identifier = identifier
            return .value(crossing)
        case .notice(var notice):
            guard let stored = notice.identifier else { return update }
            notice.identifier = identifier(of: stored)
            return notice.identifier == nil ? nil : .notice(notice)
        }
    }
}
