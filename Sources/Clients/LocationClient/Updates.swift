/// The events of a subscription, for as long as they are iterated.
///
/// Each iteration has a connection of its own, which is read only when the next element is asked for. It outlives
/// restarts of the daemon, ends when its task is cancelled, and throws only what trying again cannot cure.
public struct Updates<Value: Sendable>: AsyncSequence, Sendable {
    public typealias Element = Update<Value>

    let endpoint: Endpoint
    let plan: SubscriptionPlan
    /// Gives nil for a message that is not for this sequence.
    let read: @Sendable (Message) throws -> Value?

    public func makeAsyncIterator() -> AsyncIterator {
        AsyncIterator(subscription: Subscription(endpoint: endpoint, plan: plan), read: read)
    }

    public struct AsyncIterator: AsyncIteratorProtocol {
        fileprivate var subscription: Subscription?
        fileprivate let read: @Sendable (Message) throws -> Value?

        public mutating func next() async throws -> Update<Value>? {
            do {
                while let update = try await subscription?.next() {
                    switch update {
                    case .notice(let notice): return .notice(notice)
                    case .value(let message): if let value = try read(message) { return .value(value) }
                    }
                }
                return nil
            } catch {
                subscription = nil
                if error is CancellationError { return nil }
                throw error
            }
        }
    }
}
