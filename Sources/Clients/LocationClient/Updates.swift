/// The events of a subscription, for as long as they are iterated.
///
/// Each iteration has a connection of its own, which is read only when the next element is asked for. It outlives
/// restarts of the daemon, ends when its task is cancelled, and throws only what trying again cannot cure.
public struct Updates<Value: Sendable>: AsyncSequence, Sendable {
    public typealias Element = Update<Value>

    /// Gives the elements of one iteration.
    typealias Source = () async throws -> Update<Value>?

    private let start: @Sendable () -> Source

    init(source: @escaping @Sendable () -> Source) { start = source }

    /// For a `LocationManaging` of your own. `makeStream` is called for each iteration.
    public init(_ makeStream: @escaping @Sendable () -> AsyncThrowingStream<Update<Value>, any Error>) {
        start = {
            var iterator = makeStream().makeAsyncIterator()
            return { try await iterator.next() }
        }
    }

    /// `read` gives nil for a message that is not for this sequence.
    init(endpoint: Endpoint, plan: SubscriptionPlan, read: @escaping @Sendable (Message) throws -> Value?) {
        start = {
            var subscription = Subscription(endpoint: endpoint, plan: plan)
            return {
                while true {
                    switch try await subscription.next() {
                    case .notice(let notice): return .notice(notice)
                    case .value(let message): if let value = try read(message) { return .value(value) }
                    }
                }
            }
        }
    }

    public func makeAsyncIterator() -> AsyncIterator { AsyncIterator(source: start()) }

    public struct AsyncIterator: AsyncIteratorProtocol {
        fileprivate var source: Source?

        public mutating func next() async throws -> Update<Value>? {
            do { return try await source?() } catch {
                source = nil
                if error is CancellationError { return nil }
                throw error
            }
        }
    }
}
