import EventLoop
import LocationSupport
import Positioning
import Scheduling

/// The local gpsd while it has a device, else a receiver that our udev rules mark.
final class AutoDriver: Driver {
    /// Stands between an inner driver and our owner, so that we know who speaks.
    private final class Inner: DriverOwner {
        unowned let auto: AutoDriver
        var driver: (any Driver)?

        init(_ auto: AutoDriver) { self.auto = auto }

        var context: any ReceiverContext { auto.owner.context }
        func deliver(_ report: ReceiverReport, now: Now) {
            if auto.current === self { auto.owner.deliver(report, now: now) }
        }
        func breakPath() { auto.owner.breakPath() }

        func linkChanged() {
            // Not at once: the choice may release the driver that is calling.
            auto.choice.start(after: 0)
        }
    }

    /// How long each of several receivers that give nothing is listened to: enough to try every rate.
    private static let turn = 15.0

    private unowned let owner: any DriverOwner
    private let loop: EventLoop
    private var gpsd: Inner?
    private var serial: (inner: Inner, device: SerialDevices.Device)?
    private var monitor: SerialDevices?
    private var devices: [SerialDevices.Device] = []
    /// Receivers that gave nothing, and so wait until the others have had their turn.
    private var passedOver: [String] = []
    private var turnStarted = Uptime.now
    private lazy var choice = Timer(on: loop) { [unowned self] in choose() }

    init(owner: any DriverOwner, on loop: EventLoop) {
        self.owner = owner
        self.loop = loop
    }

    private var current: Inner? { gpsd?.driver?.link.isOpen == true ? gpsd : serial?.inner }

    var link: Link {
        if var link = current?.driver?.link {
            if current !== gpsd { link.device = serial?.device.path }
            return link
        }
        guard let gpsdProblem = gpsd?.driver?.link.problem else { return Link() }
        let lines = devices.filter { !$0.isReceiver }.map { "`source = \($0.path)`" }
        let cure =
            lines.isEmpty
            ? "plug one in, or name its port under [location] in locationd.conf, as in `source = /dev/serial0`"
            : "if one is on a USB serial adapter, put \(lines.joined(separator: " or ")) under [location] in locationd.conf"
        return Link(problem: "no receiver was found; \(cure). \(gpsdProblem)")
    }

    func start() {
        monitor = SerialDevices(on: loop) { [unowned self] in
            devices = SerialDevices.list()
            choose()
        }
        devices = SerialDevices.list()
        let inner = Inner(self)
        gpsd = inner
        inner.driver = GPSDDriver(owner.context.localGPSD, device: nil, owner: inner, on: loop)
        inner.driver?.start()
    }

    func stop() {
        gpsd?.driver?.stop()
        serial?.inner.driver?.stop()
        (gpsd, serial, monitor) = (nil, nil, nil)
        choice.cancel()
    }

    private func choose() {
        // No port is opened before gpsd has said whether it has it.
        guard let gpsdLink = gpsd?.driver?.link, gpsdLink.isOpen || gpsdLink.problem != nil else { return }
        let receivers = gpsdLink.isOpen ? [] : devices.filter(\.isReceiver)
        if let (inner, device) = serial, inner.driver?.link.problem != nil, !passedOver.contains(device.path) {
            passedOver.append(device.path)
        }
        passedOver.removeAll { path in !receivers.contains { $0.path == path } }
        let usable = receivers.filter { !passedOver.contains($0.path) }
        let wanted = usable.first { $0.path == serial?.device.path } ?? usable.first ?? takeTurns(receivers)
        if wanted?.path != serial?.device.path {
            serial?.inner.driver?.stop()
            serial = wanted.map { (Inner(self), $0) }
            turnStarted = .now
            owner.breakPath()
            if let (inner, device) = serial {
                inner.driver = SerialDriver(path: device.path, baud: nil, owner: inner, on: loop)
                inner.driver?.start()
            }
        }
        owner.linkChanged()
    }

    /// Among receivers that have all failed once. One that works after all is kept.
    private func takeTurns(_ receivers: [SerialDevices.Device]) -> SerialDevices.Device? {
        guard let index = receivers.firstIndex(where: { $0.path == serial?.device.path }) else {
            return receivers.first
        }
        let isOver = serial?.inner.driver?.link.problem != nil && Uptime.now - turnStarted >= Self.turn
        return receivers[(index + (isOver ? 1 : 0)) % receivers.count]
    }
}
