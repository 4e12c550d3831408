import LocationClient
import LocationProtocol

/// Seconds after which a silent daemon counts as lost to a program that must then sound an alarm.
let watchfulResponseTimeout = 4.0
/// The wait before subscribing again after the daemon has denied access.
let refusalRetryPause = Duration.seconds(1)

extension LocationManager {
    /// Starts a new subscription after each outage, since the old one would deliver the events that were missed.
    ///
    /// A refusal comes as a lost connection, once a second. Only one at the very start is thrown, unless it
    /// `outlastsRefusal`.
    func listenLive(to topics: [Topic], outlastsRefusal: Bool, handle: (Update<Message>) async throws -> Void)
        async throws
    {
        var hasListened = false
        while true {
            try Task.checkCancellation()
            var isConnected = false
            do {
                for try await update in messages(topics, options: SubscriptionOptions()) {
                    try await handle(update)
                    if update.notice?.kind == .connected { (isConnected, hasListened) = (true, true) }
                    if isConnected, update.notice?.kind == .disconnected { break }
                }
            } catch let error as LocationError where error.code == .denied && (hasListened || outlastsRefusal) {
                try await handle(.notice(Notice(disconnectedBy: error)))
                try await Task.sleep(for: refusalRetryPause)
            }
        }
    }
}
