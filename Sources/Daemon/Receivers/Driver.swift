import EventLoop
import LocationSupport
import Positioning

/// Nil for a provider, which is fed over the socket.
package func makeDriver(for address: SourceAddress, owner: any DriverOwner, on loop: EventLoop) -> (any Driver)? {
    switch address.kind {
    case .serial(let path, let baud, let takesCorrections):
        SerialDriver(path: path, baud: baud, takesCorrections: takesCorrections, owner: owner, on: loop)
    case .gpsd(let target, let device): GPSDDriver(target, device: device, owner: owner, on: loop)
    case .tcp(let target): NetworkDriver(target, mode: .connectTCP, owner: owner, on: loop)
    case .udp(let target): NetworkDriver(target, mode: .listenUDP, owner: owner, on: loop)
    case .replay(let path, let speed, let loops, let restamps):
        ReplayDriver(path: path, speed: speed, loops: loops, restamps: restamps, owner: owner, on: loop)
    case .fixed(let coordinate): FixedDriver(coordinate, owner: owner, on: loop)
    case .provider: nil
    case .auto: AutoDriver(owner: owner, on: loop)
    }
}

/// Seconds between attempts to open what is missing, and between looks at an open stream's health.
let retryInterval = 1.0
