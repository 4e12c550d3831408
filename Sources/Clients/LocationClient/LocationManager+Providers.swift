import LocationModel
import LocationProtocol

extension LocationManager {
    /// Erasing a large store takes a while, in which its bridge gives no sign of life.
    private static let bridgeTimeoutInSeconds = 120.0

    /// Asks the bridge of this kind, whose socket lies beside the daemon's.
    package func ask(_ request: SurroundingsRequest, ofBridge kind: String, beside socketPath: String?) async throws
        -> Message
    {
        try await exchange(
            request.line, with: Endpoint(bridge: kind, beside: socketPath, responseTimeout: Self.bridgeTimeoutInSeconds)
        )
    }

    /// Feeds `provider:NAME` with what `next` gives, until that is nil. It is called once the last report has been taken.
    /// Returns the reason if the daemon ends it first.
    package func provide(_ name: String, next: () async throws -> ProvidedLocation?) async throws -> String? {
        try await withConnection(to: endpoint) { connection in
            var request: Request? = .provide(name: name)
            while let line = try request?.line(id: nil) {
                connection.send(line)
                var message = try await connection.receive()
                while !message.isAnswer {
                    if message.type == "demand", let ended = try message.decode(ProviderDemand.self).ended {
                        return ended
                    }
                    message = try await connection.receive()
                }
                if let error = message.error { throw error }
                request = try await next().map(Request.reportLocation)
            }
            return nil
        }
    }
}
