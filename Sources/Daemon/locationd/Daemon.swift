import CLinux
import CSystemd
import EventLoop
import Glibc
import LocationSupport
import Server
import Storage

/// Puts the parts together and runs them until SIGTERM.
final class Daemon {
    /// Seconds that a stuck disk may hold up the end.
    private static let shutdownTimeout = 5.0

    private let invocation: Invocation
    private let paths: [String?]
    private let loop: EventLoop
    private let listener: Listener
    private let server: Server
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
        do throws(Failure) {
            server = try Server(
                listener: listener, store: Store(folder: stateFolder, on: loop),
                on: loop)
        } catch {
            listener.removeSocket()
            throw error
        }
        for number in [SIGTERM, SIGINT] { try loop.onSignal(number) { [unowned self] in stop() } }
        Log.info(
            "version \(productVersion) listens on \(listener.path ?? "the socket from systemd"); state is kept in \(stateFolder)"
        )
        try loop.onSignal(SIGHUP) { [unowned self] in reload() }
        server.onSummary = { sd_notify(0, "STATUS=" + $0.filter { !$0.isNewline }) }
        server.apply(configuration.server)
        locationd_release_startup_memory()
    }

    func run() throws(Failure) {
        defer { listener.removeSocket() }
        sd_notify(0, "READY=1")
        try loop.run()
    }

    private func reload() {
        guard giveUp.deadline == nil else { return }
        sd_notify(0, "RELOADING=1")
        defer { sd_notify(0, "READY=1") }
        do {
            let configuration = try invocation.configuration()
            server.apply(configuration.server)
            Log.info("the configuration was reloaded")
            if [configuration.socket, configuration.stateFolder] != paths {
                Log.warning("a new socket or state-dir takes a restart")
            }
        } catch {
            Log.error("the old configuration stays: \(error)")
        }
    }

    private func stop() {
        guard giveUp.deadline == nil else { return }
        sd_notify(0, "STOPPING=1")
        giveUp.start(after: Self.shutdownTimeout)
        server.shutDown { [loop] in loop.stop() }
    }
}
