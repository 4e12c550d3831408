import LocationModel
import LocationProtocol
import Synchronization

/// A provider's way to hand positions to the daemon, while somebody wants them.
public struct LocationReporter: Sendable {
    /// Of the last report.
    fileprivate final class Validity: Sendable { let seconds = Mutex(5.0) }

    /// Reports wait while more than this is unsent.
    private static let mostUnsentBytes = 1 << 16
    private static let congestionPause = Duration.milliseconds(20)

    /// In metres. Nil if the best is wanted.
    public let desiredAccuracy: Double?
    fileprivate let socket: Socket
    fileprivate let validity = Validity()

    /// The location needs a `horizontalAccuracy`. It is the source's fix for `validFor` seconds.
    public func report(_ location: Location, validFor: Double = 30) async throws {
        var location = location
        (location.cached, location.age) = (nil, nil)
        try await send(.reportLocation(ProvidedLocation(location, validFor: validFor)))
        validity.seconds.withLock { $0 = validFor }
    }

    /// The source has no fix, and `locationctl status` gives this reason.
    public func reportProblem(_ reason: String) async throws { try await send(.reportProblem(reason: reason)) }

    /// The daemon's own check comes first, so that the caller gets the refusal.
    private func send(_ request: Request) async throws {
        let line = try request.line(id: nil)
        _ = try RequestLine(line).request.get()
        while socket.unsentBytes > Self.mostUnsentBytes { try await Task.sleep(for: Self.congestionPause) }
        try Task.checkCancellation()
        try socket.sendAtOnce(line)
    }
}

/// Calls a provider's closure for one demand, and again each time that it has returned and is cued.
private struct Feeding {
    /// It is cued when this share of its fix's validity has passed, but no sooner than after so many seconds.
    private static let renewalShare = 0.8
    private static let shortestPauseInSeconds = 0.5

    let desiredAccuracy: Double?
    let cues: AsyncStream<Void>.Continuation
    let task: Task<Void, Never>

    init(
        _ reporter: LocationReporter, feed: @escaping @Sendable (LocationReporter) async throws -> Void,
        fail: @escaping @Sendable (any Error) -> Void
    ) {
        let (stream, cues) = AsyncStream<Void>.makeStream(bufferingPolicy: .bufferingNewest(1))
        (desiredAccuracy, self.cues) = (reporter.desiredAccuracy, cues)
        cues.yield()
        task = Task {
            var renewal: Task<Void, Never>?
            defer { renewal?.cancel() }
            for await _ in stream where !Task.isCancelled {
                renewal?.cancel()
                do { try await feed(reporter) } catch { return Task.isCancelled ? () : fail(error) }
                let pause = max(
                    reporter.validity.seconds.withLock { $0 } * Self.renewalShare, Self.shortestPauseInSeconds)
                renewal = Task { if (try? await Task.sleep(for: .seconds(pause))) != nil { cues.yield() } }
            }
        }
    }
}

extension LocationManager {
    /// Feeds the source `provider:NAME`, until the task is cancelled or another program takes over, which throws `denied`.
    ///
    /// `feed` runs while somebody wants a position, and is cancelled when that ends or the accuracy changes. If it has
    /// returned, it is called again before its fix expires, and when a newer one is needed. Its error ends this call.
    /// Once the daemon has been reached, its restarts are outlasted.
    public func provide(_ name: String, feed: @escaping @Sendable (LocationReporter) async throws -> Void) async throws
    {
        // Nil while nobody wants a position.
        let (demands, continuation) = AsyncThrowingStream<LocationReporter?, any Error>.makeStream()
        let listener = Task {
            do { try await listen(as: name) { continuation.yield($0) } } catch {
                continuation.finish(throwing: endpoint.explain(error))
            }
        }
        var running: Feeding?
        defer {
            listener.cancel()
            running?.task.cancel()
        }
        for try await reporter in demands {
            if let reporter, let running, reporter.desiredAccuracy == running.desiredAccuracy {
                running.cues.yield()
                continue
            }
            running?.task.cancel()
            await running?.task.value
            running = reporter.map { Feeding($0, feed: feed) { continuation.finish(throwing: $0) } }
        }
        try Task.checkCancellation()
    }

    private func listen(as name: String, tell: (LocationReporter?) -> Void) async throws {
        var wasReached = false
        while true {
            do {
                let connection = try await endpoint.connect()
                wasReached = true
                connection.send(try Request.provide(name: name).line(id: nil))
                while true {
                    let message = try await connection.receive()
                    if let error = message.error { throw error }
                    guard message.type == "demand" else { continue }
                    let demand: ProviderDemand = try message.decode()
                    if let ended = demand.ended { throw LocationError(.denied, ended) }
                    let reporter = LocationReporter(desiredAccuracy: demand.desiredAccuracy, socket: connection.socket)
                    tell(demand.wanted ? reporter : nil)
                }
            } catch let error as ConnectionError where wasReached && error.cause != .incompatible {
                tell(nil)
                try await Task.sleep(for: Self.connectRetryPause)
            }
        }
    }
}
