import LocationModel
import LocationProtocol

extension LocationManager {
    /// Calibrates the magnetometer while somebody tumbles it or takes it round a level circle.
    public func calibrateHeading() -> HeadingCalibration { HeadingCalibration(endpoint: endpoint) }
}

/// One calibration for each iteration. It ends after the element that `isDone`, when the result is stored.
///
/// A refusal throws `headingFailure` with the reason, and a lost daemon `ConnectionError`: it never starts again by
/// itself, since the motion so far would be lost unnoticed. Leaving the loop or cancelling the task calls it off.
public struct HeadingCalibration: AsyncSequence, Sendable {
    public struct Progress: Sendable {
        /// From 0 to 1, which is as many directions as are needed.
        public let coverage: Double
        public let isDone: Bool
        package let isLevel: Bool
        package let line: [UInt8]
    }

    private struct Event: Decodable {
        let state: String
        let coverage: Double?
        let fit, reason: String?
    }

    let endpoint: Endpoint

    public func makeAsyncIterator() -> AsyncIterator { AsyncIterator(endpoint: endpoint) }

    public struct AsyncIterator: AsyncIteratorProtocol {
        private var unstarted: Endpoint?
        private var connection: Connection?
        /// The daemon's `failed` event, once it has been thrown.
        package private(set) var refusal: [UInt8]?

        fileprivate init(endpoint: Endpoint) { unstarted = endpoint }

        public mutating func next() async throws -> Progress? {
            do {
                if let endpoint = unstarted.take() {
                    connection = try await endpoint.connect()
                    connection?.send(try Request.calibrateHeading.line(id: 0))
                }
                while let message = try await connection?.receive() {
                    if let progress = try read(message) { return progress }
                }
                return nil
            } catch {
                connection = nil
                throw (error as? Connection.TurnedAway)?.error ?? error
            }
        }

        private mutating func read(_ message: Message) throws -> Progress? {
            if let error = message.error { throw error }
            guard message.type == "calibration" else { return nil }
            let event: Event = try message.decode()
            switch event.state {
            case "failed":
                refusal = message.line
                throw LocationError(.headingFailure, event.reason ?? "the calibration failed")
            case "done", "collecting":
                if event.state == "done" { connection = nil }
                return Progress(
                    coverage: event.coverage ?? 0, isDone: event.state == "done", isLevel: event.fit == "level",
                    line: message.line)
            default:
                return nil
            }
        }
    }
}
