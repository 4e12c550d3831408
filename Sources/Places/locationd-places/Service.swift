import CCurl
import CLinux
import CSystemd
import EventLoop
import Glibc
import LineServer
import LocationModel
import LocationProtocol
import LocationSupport
import Places
import Scheduling

/// Takes clients until SIGTERM or, if systemd holds the socket, until none has come for a while.
final class Service {
    private static let mostClients = 512
    private static let mostClientsPerUser = 256
    private static let hello = JSONWriter.hello { json in
        json.member("op", "geocode")
        json.member("query", "Perth")
    }

    /// The geocoder is made on one thread and then used only on the loop.
    private struct Loaded: @unchecked Sendable { let geocoder: Result<OfflineGeocoder, Failure> }

    private let configuration: Configuration
    private let loop: EventLoop
    private let listener: Listener
    private let loader: Worker
    private let lines: LineServer
    private(set) var handler: RequestHandler?
    private var clients: [Client] = []
    private var lastNumber = 0
    private lazy var idle = Timer(on: loop) { [unowned self] in loop.stop() }
    /// What is wrong with the data, if that ended the run.
    private(set) var dataFault: Failure?

    init(_ configuration: Configuration, socket: String) throws(Failure) {
        self.configuration = configuration
        signal(SIGPIPE, SIG_IGN)
        // Outlines of megabytes come and go.
        locationd_map_large_blocks()
        loop = try EventLoop()
        loop.holdSignals([SIGTERM, SIGINT])
        loader = try Worker(on: loop)
        lines = try LineServer(on: loop)
        for number in [SIGTERM, SIGINT] { try loop.onSignal(number) { [loop] in loop.stop() } }
        if configuration.nominatim != nil || configuration.valhalla != nil || !configuration.osrm.isEmpty {
            curl_global_init(Int(CURL_GLOBAL_SSL))
        }
        listener = try Listener(path: socket)
    }

    func run() throws(Failure) {
        defer { listener.removeSocket() }
        try listener.start(on: loop) { [unowned self] in accept($0) }
        loop.afterEachEvent { [unowned self] in
            lines.flush()
            watchIdleness()
        }
        // Large files take seconds, in which a client that is not greeted would give up.
        loader.run { [files = configuration.files] in
            Loaded(geocoder: Result { () throws(Failure) in try files.load() })
        } then: { [unowned self] loaded in
            switch loaded.geocoder {
            case .success(let geocoder):
                handler = RequestHandler(geocoder: geocoder, configuration: configuration, on: loop)
                for client in clients { client.wake() }
                locationd_trim_heap()
                Log.info("places are served on \(listener.path ?? "the socket from systemd")")
                sd_notify(0, "READY=1")
            case .failure(let fault):
                dataFault = fault
                loop.stop()
            }
        }
        try loop.run()
    }

    func remove(_ client: Client) { clients.removeAll { $0 === client } }

    private func accept(_ socket: Descriptor) {
        guard let user = socket.peer?.user else { return }
        guard clients.count < Self.mostClients, clients.count(where: { $0.user == user }) < Self.mostClientsPerUser
        else {
            let limit =
                "there may be at most \(Self.mostClients) connections, and \(Self.mostClientsPerUser) for one user"
            return LineServer.turnAway(socket, hello: Self.hello, because: LocationError(.limitExceeded, limit))
        }
        guard let connection = try? LineConnection(socket, of: lines) else { return }
        lastNumber += 1
        let client = Client(connection, number: lastNumber, user: user, service: self)
        connection.send(Self.hello, as: .reply)
        connection.start(with: client)
        clients.append(client)
    }

    private func watchIdleness() {
        // Without systemd, nobody would start it again.
        guard listener.path == nil else { return }
        if !clients.isEmpty {
            idle.deadline = nil
        } else if idle.deadline == nil, let handler {
            idle.deadline = max(.now + configuration.idleTime, handler.owesPauseUntil ?? .now)
        }
    }
}
