import CLinux
import CSystemd
import EventLoop
import Glibc
import LocationSupport
import Receivers
import Scheduling
import Sensors
import Service
import SocketServer
import Storage

/// Puts the parts together and runs them until SIGTERM.
final class Daemon {
    /// Seconds that a stuck disk may hold up the end.
    private static let shutdownTimeout = 5.0

    private let invocation: Invocation
    private let paths: [String?]
    private let loop: EventLoop
    private let listener: Listener
    private let magnetometer: Magnetometer
    private let service: LocationService
    private let server: SocketServer
    /// Reading the configuration prepares its polygons and looks up its users, which takes too long for the loop.
    private let reloader: Worker
    private lazy var giveUp = Timer(on: loop) { [unowned self] in loop.stop() }

    init(_ configuration: Configuration, from invocation: Invocation) throws(Failure) {
        self.invocation = invocation
        paths = [configuration.socket, configuration.stateFolder]
        guard let socket = configuration.socket, let stateFolder = configuration.stateFolder else {
            throw Failure(
                "HOME is not set, so there is no place for the socket and the state; give --socket and --state-dir")
        }
        signal(SIGPIPE, SIG_IGN)
        signal(SIGXFSZ, SIG_IGN)
        loop = try EventLoop()
        loop.holdSignals([SIGTERM, SIGINT, SIGHUP])
        listener = try Listener(path: socket)
        magnetometer = Magnetometer(on: loop)
        do throws(Failure) {
            let (database, background) = (DatabaseFile(folder: stateFolder), try Worker(on: loop))
            let machine = Machine(
                runtime: loop, background: background,
                history: (HistoryFile(folder: stateFolder), try Worker(on: loop)), compassSensor: magnetometer,
                daemonUser: geteuid(),
                makeDriver: { [loop] in makeDriver(for: $0, owner: $1, on: loop) },
                userName: { Accounts.name(ofUser: $0) },
                showSummary: { sd_notify(0, "STATUS=" + $0.filter { !$0.isNewline }) })
            service = LocationService(store: try Store(database, holding: database.load(), on: loop), on: machine)
            server = try SocketServer(listener: listener, service: service, parser: background, on: loop)
            reloader = try Worker(on: loop)
        } catch {
            listener.removeSocket()
            throw error
        }
        for number in [SIGTERM, SIGINT] { try loop.onSignal(number) { [unowned self] in stop() } }
        Log.info(
            "version \(productVersion) listens on \(listener.path ?? "the socket from systemd"); state is kept in \(stateFolder)"
        )
        try loop.onSignal(SIGHUP) { [unowned self] in reload() }
        apply(configuration)
        locationd_trim_heap()
    }

    func run() throws(Failure) {
        defer { listener.removeSocket() }
        sd_notify(0, "READY=1")
        try loop.run()
    }

    private func apply(_ configuration: Configuration) {
        magnetometer.settings = configuration.sensors
        var settings = configuration.service
        settings.ownBridgeMark = bridgeMark(ofSocket: listener.boundPath)
        service.apply(settings)
    }

    private func reload() {
        guard giveUp.deadline == nil else { return }
        sd_notify(0, "RELOADING=1")
        reloader.run { [invocation] in
            Result { () throws(Failure) in try invocation.configuration() }
        } then: { [unowned self] in
            finishReload($0)
        }
    }

    private func finishReload(_ result: Result<Configuration, Failure>) {
        guard giveUp.deadline == nil else { return }
        defer { sd_notify(0, "READY=1") }
        switch result {
        case .success(let configuration):
            apply(configuration)
            Log.info("the configuration was reloaded")
            if [configuration.socket, configuration.stateFolder] != paths {
                Log.warning("a new socket or state-dir takes a restart")
            }
        case .failure(let failure):
            Log.error("the old configuration stays: \(failure)")
        }
    }

    private func stop() {
        guard giveUp.deadline == nil else { return }
        sd_notify(0, "STOPPING=1")
        giveUp.start(after: Self.shutdownTimeout)
        service.shutDown { [loop] in loop.stop() }
    }
}
