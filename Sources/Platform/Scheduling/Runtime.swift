import LocationSupport

/// The clock, timers, threads and log of a program. `EventLoop` is the real one, and the simulation has its own.
package protocol Runtime: AnyObject {
    var uptime: Uptime { get }
    var now: Now { get }
    func makeWakeup(_ handler: @escaping () -> Void) -> any Wakeup
    func makeWorkQueue() throws(Failure) -> any WorkQueue
    /// Messages must hold no coordinates.
    func log(_ level: LogLevel, _ message: String)
}

/// Calls back once for each time that it is armed, unless it is released first. Use it through `Timer`.
package protocol Wakeup: AnyObject {
    func arm(for time: Uptime)
    func disarm()
}

/// A place for work that blocks. Jobs run in order, and their results come back in that order.
package protocol WorkQueue: AnyObject {
    var isBusy: Bool { get }
    func run<Value>(_ job: @escaping @Sendable () -> Value, then completion: @escaping (Value) -> Void)
}

/// The numbers are syslog's.
package enum LogLevel: Int {
    case error = 3
    case warning = 4
    case info = 6
}
