import EventLoop
import LocationModel
import NMEA

/// One way of getting reports. It runs, and retries by itself, from `start` until `stop`.
protocol Driver: AnyObject {
    var link: Link { get }
    func start()
    func stop()
}

/// How things stand between a driver and its receiver.
struct Link {
    var isOpen = false
    /// Why it is not open or, if it is, why nothing useful comes.
    var problem: String?
    var device: String?
    var baud: Int?
    var counts: StreamCounts?
}

/// What a driver tells, and asks of, the rest of the daemon.
protocol DriverOwner: AnyObject {
    var context: ReceiverContext { get }
    func deliver(_ report: ReceiverReport, now: Now)
    /// Call when `isOpen` or `problem` may have changed.
    func linkChanged()
    /// The next fix does not continue the path of the last.
    func breakPath()
}

/// What all drivers share.
package final class ReceiverContext {
    let loop: EventLoop
    package var localGPSD = HostAndPort.localGPSD
    package var wantsSatellites = false
    /// Whether a replay at full speed should wait for its subscribers.
    package var isCongested: () -> Bool = { false }
    /// The rate last found on each port.
    package var knownBauds: [String: Int] = [:]
    package var baudFound: () -> Void = {}

    package init(loop: EventLoop) { self.loop = loop }
}

/// Seconds between attempts to open what is missing, and between looks at an open stream's health.
let retryInterval = 1.0
