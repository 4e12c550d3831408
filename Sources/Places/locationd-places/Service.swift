import CCurl
import CLinux
import CSystemd
import EventLoop
import Glibc
import LocationProtocol
import LocationSupport
import Places

/// Takes clients until SIGTERM or, if systemd holds the socket, until none has come for a while.
final class Service {
    private static let mostClients = 512
    private static let mostClientsPerUser = 256
    private static let hello = JSONWriter.line { json in
        json.member("type", "hello")
        json.member("protocol", 1)
        json.member("version", productVersion)
        json.member("try") { json in
            json.member("op", "geocode")
            json.member("query", "Perth")
        }
    }

    /// The geocoder is made on one thread and then used only on the loop.
    private struct Loaded: @unchecked Sendable { let geocoder: Result<OfflineGeocoder, Failure> }

    private let configuration: Configuration
    private let loop: EventLoop
    private let listener: Listener
    private let loader: Worker
    private var handler: RequestHandler?
    private var clients: [Client] = []
    private var lastNumber = 0
    private lazy var idle = Timer(on: loop) { [unowned self] in loop.stop() }
    /// What is wrong with the data, if that ended the run.
    private(set) var dataFault: Failure?

    init(_ configuration: Configuration, socket: String) throws(Failure) {
        self.configuration = configuration
        signal(SIGPIPE, SIG_IGN)
        loop = try EventLoop()
        loop.holdSignals([SIGTERM, SIGINT])
        loader = try Worker(on: loop)
        for number in [SIGTERM, SIGINT] { try loop.onSignal(number) { [loop] in loop.stop() } }
        if configuration.nominatim != nil || !configuration.osrm.isEmpty {
            curl_global_init(Int(CURL_GLOBAL_SSL))
        }
        listener = try Listener(path: socket)
    }

    func run() throws(Failure) {
        defer { listener.removeSocket() }
        try listener.start(on: loop) { [unowned self] in accept($0) }
        loop.afterEachEvent { [unowned self] in serve() }
        // Large files take seconds, in which a client that is not greeted would give up.
        loader.run { [files = configuration.files] in
            Loaded(geocoder: Result { () throws(Failure) in try files.load() })
        } then: { [unowned self] loaded in
            switch loaded.geocoder {
            case .success(let geocoder):
                handler = RequestHandler(geocoder: geocoder, configuration: configuration, on: loop)
                locationd_release_startup_memory()
                Log.info("places are served on \(listener.path ?? "the socket from systemd")")
                sd_notify(0, "READY=1")
            case .failure(let fault):
                dataFault = fault
                loop.stop()
            }
        }
        try loop.run()
    }

    private func accept(_ socket: Descriptor) {
        var (user, group) = (uid_t(), gid_t())
        lastNumber += 1
        guard locationd_peer(socket.number, &user, &group),
            let client = try? Client(socket, number: lastNumber, user: user, on: loop)
        else { return }
        client.send(Self.hello)
        guard clients.count < Self.mostClients, clients.count(where: { $0.user == user }) < Self.mostClientsPerUser
        else {
            return client.turnAway(
                "there may be at most \(Self.mostClients) connections, and \(Self.mostClientsPerUser) for one user")
        }
        clients.append(client)
    }

    private func serve() {
        for client in clients { client.serve(handler.map { handler in { handler.handle($0, from: client) } }) }
        clients.removeAll { !$0.isOpen }
        // Without systemd, nobody would start it again.
        guard listener.path == nil else { return }
        if !clients.isEmpty {
            idle.deadline = nil
        } else if idle.deadline == nil, let handler {
            idle.deadline = max(.now + configuration.idleTime, handler.owesPauseUntil ?? .now)
        }
    }
}
