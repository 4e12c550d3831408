import EventLoop
import LocationModel
import LocationProtocol
import LocationSupport

/// Requests that wait for one fix.
final class LocationRequests {
    private struct Waiter {
        let connection: Connection
        let address: ReplyAddress
        let desiredAccuracy: Double
        let deadline: Uptime
        let answer: (Location, inout JSONWriter) -> Void
        var best: Location?
    }

    /// Why there is no fix.
    var problem: () -> String? = { nil }
    var onEmpty: () -> Void = {}
    private let loop: EventLoop
    private var waiters: [Waiter] = []
    private lazy var timer = Timer(on: loop) { [unowned self] in expire() }

    init(on loop: EventLoop) { self.loop = loop }

    var isEmpty: Bool { waiters.isEmpty }

    func add(
        _ connection: Connection, address: ReplyAddress, recent: Location?, desiredAccuracy: Double?, timeout: Double,
        answer: @escaping (Location, inout JSONWriter) -> Void
    ) throws(LocationError) {
        let desired = desiredAccuracy ?? .infinity
        if let recent, recent.assumedAccuracy <= desired {
            return connection.reply(address.reply { answer(recent, &$0) })
        }
        guard connection.account.waitingLocationRequests < Limits.waitingLocationRequests else {
            throw LocationError(
                .limitExceeded,
                "one user may have at most \(Limits.waitingLocationRequests) requests waiting for a fix; subscribe instead"
            )
        }
        let deadline = Uptime.now + timeout
        waiters.append(
            Waiter(
                connection: connection, address: address, desiredAccuracy: desired, deadline: deadline, answer: answer,
                best: recent))
        connection.unanswered += 1
        connection.account.waitingLocationRequests += 1
        timer.deadline = min(timer.deadline ?? deadline, deadline)
    }

    func offer(_ location: Location) {
        for index in waiters.indices where location.assumedAccuracy <= waiters[index].best?.assumedAccuracy ?? .infinity
        {
            waiters[index].best = location
        }
        finish { waiter in
            location.assumedAccuracy <= waiter.desiredAccuracy
                ? waiter.address.reply { waiter.answer(location, &$0) } : nil
        }
    }

    /// Ends a connection's requests with `error`.
    func cancel(_ connection: Connection, with error: LocationError) {
        if connection.unanswered > 0 { finish { $0.connection === connection ? $0.address.error(error) : nil } }
    }

    private func expire() {
        let now = Uptime.now
        let unknown = LocationError(
            .locationUnknown, problem() ?? "no fix came in time; raise \"timeout\", or see `locationctl status`")
        finish { waiter in
            guard waiter.deadline <= now else { return nil }
            return waiter.address.error(waiter.best.map { .inaccurate($0, desired: waiter.desiredAccuracy) } ?? unknown)
        }
    }

    private func finish(_ answer: (Waiter) -> [UInt8]?) {
        waiters = waiters.filter { waiter in
            guard let line = answer(waiter) else { return true }
            waiter.connection.unanswered -= 1
            waiter.connection.account.waitingLocationRequests -= 1
            waiter.connection.reply(line)
            return false
        }
        guard waiters.isEmpty else {
            timer.deadline = waiters.map(\.deadline).min()
            return
        }
        timer.cancel()
        onEmpty()
    }
}
