import EventLoop
import LocationSupport
import Positioning
import Scheduling

/// The local gpsd while it has a device, else a receiver that our udev rules mark.
final class AutoDriver: Driver {
    /// Owns an inner driver, and passes on its reports only while it is the one in use.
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
            // Deferred, because the choice may release the driver that is calling.
            auto.choice.start(after: 0)
        }
    }

    private unowned let owner: any DriverOwner
    private let loop: EventLoop
    private var gpsd: Inner?
    private var serial: (inner: Inner, path: String)?
    private var monitor: SerialDevices?
    private var devices: [SerialDevices.Device] = []
    private var chooser = PortChooser()
    private var courtesy = PortCourtesy()
    private var leftToGPSD: String?
    private lazy var courtesyEnd = Timer(on: loop) { [unowned self] in choose() }
    private lazy var choice = Timer(on: loop) { [unowned self] in choose() }

    init(owner: any DriverOwner, on loop: EventLoop) {
        self.owner = owner
        self.loop = loop
    }

    private var current: Inner? { gpsd?.driver?.link.isOpen == true ? gpsd : serial?.inner }

    var link: Link {
        if var link = current?.driver?.link {
            if current !== gpsd { link.device = serial?.path }
            return link
        }
        if let leftToGPSD {
            let seconds = Int(PortCourtesy.waitInSeconds)
            return Link(problem: "a receiver is at \(leftToGPSD), and gpsd gets \(seconds) s to open it first; wait")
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
        leftToGPSD = nil
        courtesyEnd.cancel()
        chooser.release()
        choice.cancel()
    }

    private func choose() {
        // No port is opened before gpsd has said whether it has it.
        guard let driver = gpsd?.driver as? GPSDDriver, driver.link.isOpen || driver.link.problem != nil else { return }
        if driver.isOwnBridge { courtesy = PortCourtesy() }
        let (ports, waiting) = courtesy.review(
            devices.filter(\.isReceiver).map { PortCourtesy.Port(path: $0.path, plugged: $0.plugged) },
            gpsd: driver.link.isOpen ? .withDevice : driver.isConnected ? .withoutDevice : .absent, now: .now)
        (leftToGPSD, courtesyEnd.deadline) = (waiting?.path, waiting?.until)
        let wanted = chooser.choose(among: ports, hasProblem: serial?.inner.driver?.link.problem != nil, now: .now)
        if wanted != serial?.path {
            serial?.inner.driver?.stop()
            serial = wanted.map { (Inner(self), $0) }
            owner.breakPath()
            if let (inner, path) = serial {
                inner.driver = SerialDriver(path: path, baud: nil, owner: inner, on: loop)
                inner.driver?.start()
            }
        }
        owner.linkChanged()
    }
}
