import EventLoop
import LocationSupport
import Positioning

/// One way of getting reports. It runs, and retries by itself, from `start` until `stop`.
package protocol Driver: AnyObject {
    var link: Link { get }
    func start()
    func stop()
}

/// What a driver tells the rest of the daemon.
package protocol DriverOwner: AnyObject {
    var context: any ReceiverContext { get }
    func deliver(_ report: ReceiverReport, now: Now)
    /// Call when `isOpen` or `problem` may have changed.
    func linkChanged()
    /// The next fix does not continue the path of the last.
    func breakPath()
}

/// What any driver may ask of the rest of the daemon.
package protocol ReceiverContext: AnyObject {
    var localGPSD: HostAndPort { get }
    var wantsSatellites: Bool { get }
    /// Whether a replay at full speed should wait for its subscribers.
    var isCongested: Bool { get }
    /// The rate last found on each port. It is stored.
    var knownBauds: [String: Int] { get set }
}

package func makeDriver(for address: SourceAddress, owner: any DriverOwner, on loop: EventLoop) -> any Driver {
    switch address.kind {
    case .serial(let path, let baud): SerialDriver(path: path, baud: baud, owner: owner, on: loop)
    case .gpsd(let target, let device): GPSDDriver(target, device: device, owner: owner, on: loop)
    case .tcp(let target): NetworkDriver(target, mode: .connectTCP, owner: owner, on: loop)
    case .udp(let target): NetworkDriver(target, mode: .listenUDP, owner: owner, on: loop)
    case .replay(let path, let speed, let loops):
        ReplayDriver(path: path, speed: speed, loops: loops, owner: owner, on: loop)
    case .fixed(let coordinate): FixedDriver(coordinate, owner: owner, on: loop)
    case .auto: AutoDriver(owner: owner, on: loop)
    }
}

/// Seconds between attempts to open what is missing, and between looks at an open stream's health.
let retryInterval = 1.0
