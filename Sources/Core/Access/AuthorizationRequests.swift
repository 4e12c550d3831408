import LocationSupport

/// The requests that wait for root. Anybody may ask, so what is kept, and how often it is written, is bounded.
package struct AuthorizationRequests {
    private static let mostUsers = 256
    /// Seconds between writes that only change a user's request.
    private static let rewriteInterval = 60.0

    package private(set) var byUser: [UInt32: AuthorizationRequest]
    private var lastWrite: Uptime?

    package init(_ byUser: [UInt32: AuthorizationRequest]) { self.byUser = byUser }

    /// When to store `byUser`; nil if nothing has changed.
    package mutating func note(_ request: AuthorizationRequest, of user: UInt32, now: Uptime) -> Uptime? {
        guard byUser[user] != request, byUser[user] != nil || byUser.count < Self.mostUsers else { return nil }
        let isFirst = byUser.updateValue(request, forKey: user) == nil
        guard !isFirst, let lastWrite else { return now }
        return max(now, lastWrite + Self.rewriteInterval)
    }

    package mutating func noteWritten(now: Uptime) { lastWrite = now }

    package mutating func forget(_ user: UInt32) { byUser[user] = nil }
}
