import CGeoClue
import CSystemd
import EventLoop
import Glibc
import LocationSupport

extension Kind {
    static let geoclue = Kind(
        name: "geoclue", summary: "Stand in for GeoClue on the system bus, for desktop applications.", options: [],
        example: ""
    ) { settings throws(Failure) in
        let sockets = try settings.sockets()
        return { loop throws(Failure) in try GeoClueBridge(sockets: sockets, on: loop) }
    }
}

/// Owns GeoClue's name, and is its Manager object. Only the program that made a client can reach it or its locations.
private final class GeoClueBridge: Bridge {
    private static let busName = "org.freedesktop.GeoClue2"
    private static let managerPath = "/org/freedesktop/GeoClue2/Manager"
    private static let managerInterface = "org.freedesktop.GeoClue2.Manager"
    private static let clientsPath = "/org/freedesktop/GeoClue2/Client/"
    private static let mostClients = 512
    private static let mostClientsPerUser = 64

    private let bus: OpaquePointer
    private let sockets: [String]
    private let loop: EventLoop
    private let handlers = UnsafeMutablePointer<locationd_geoclue_handlers>.allocate(capacity: 1)
    private let condition = Condition(recovery: "locationd answers again")
    private var clients: [String: GeoClueClient] = [:]
    /// What `GetClient` has given each peer.
    private var defaultClients: [String: String] = [:]
    private var clientCount = 0
    private var isInUse = false

    init(sockets: [String], on loop: EventLoop) throws(Failure) {
        (bus, self.sockets, self.loop) = (try openSystemBus(), sockets, loop)
        handlers.initialize(to: makeHandlers())
        var status = locationd_geoclue_export(UnsafeMutableRawPointer(bus), handlers)
        if status >= 0 { status = sd_bus_attach_event(bus, loop.handle, 0) }
        if status >= 0 { status = sd_bus_request_name(bus, Self.busName, 0) }
        guard status != -EEXIST else {
            throw Failure("another program has \(Self.busName); stop GeoClue with `sudo systemctl mask --now geoclue`")
        }
        guard status >= 0 else {
            throw Failure(
                "cannot take \(Self.busName) on the bus", code: -status,
                cure: "install the package locationd-geoclue, and use its unit")
        }
        loop.afterEachEvent { [bus] in
            if sd_bus_is_open(bus) <= 0 { end(Failure("the system bus has gone"), status: 1) }
        }
        Log.info("serving \(Self.busName)")
    }

    private func makeHandlers() -> locationd_geoclue_handlers {
        locationd_geoclue_handlers(
            context: Unmanaged.passUnretained(self).toOpaque(),
            exists: { context, path, interface in GeoClueBridge.of(context).exists(text(path), text(interface)) },
            call: { context, message in
                BusMessage(OpaquePointer(message)).map(GeoClueBridge.of(context).call) ?? -EINVAL
            },
            get: { context, path, name, reply in
                guard let value = GeoClueBridge.of(context).property(text(name), at: text(path)) else { return -EACCES }
                BusMessage(OpaquePointer(reply))?.append(value)
                return 1
            },
            set: { context, path, name, value in
                guard let client = GeoClueBridge.of(context).callersClient(at: text(path)) else { return -EACCES }
                return BusMessage(OpaquePointer(value)).map { client.set(text(name), from: $0) } == true ? 1 : -EINVAL
            })
    }

    private static func of(_ context: UnsafeMutableRawPointer?) -> GeoClueBridge {
        unsafeBitCast(context, to: GeoClueBridge.self)
    }

    /// The client that is at this path, or has a location there.
    private func client(at path: String) -> GeoClueClient? {
        clients[Self.clientsPath + path.dropFirst(Self.clientsPath.count).prefix { $0 != "/" }]
    }

    private func callersClient(at path: String) -> GeoClueClient? {
        client(at: path).flatMap { $0.peer.name == BusMessage(sd_bus_get_current_message(bus))?.sender ? $0 : nil }
    }

    private func exists(_ path: String, _ interface: String) -> Bool {
        switch interface {
        case Self.managerInterface: path == Self.managerPath
        case GeoClueClient.interface: clients[path] != nil
        default: client(at: path)?.location(at: path) != nil
        }
    }

    private func property(_ name: String, at path: String) -> BusValue? {
        guard path != Self.managerPath else {
            return name == "InUse" ? .flag(isInUse) : .number(GeoClueClient.exactLevel)
        }
        guard let client = callersClient(at: path) else { return nil }
        return path == client.path ? client.property(name) : client.location(at: path)?.property(name)
    }

    private func call(_ message: BusMessage) -> Int32 {
        switch message.member {
        case "GetClient", "CreateClient":
            giveClient(to: message)
        case "AddAgent":
            // The desktop's shell insists on registering. It is never asked, since `locationctl apps` decides.
            message.reply()
        case "DeleteClient":
            guard let client = message.readText("o").flatMap(callersClient) else { return -EACCES }
            remove { $0 === client }
            message.reply()
        default:
            guard let client = callersClient(at: message.path) else { return -EACCES }
            if message.member == "Start" {
                client.start(message)
            } else {
                client.stop()
                message.reply()
            }
        }
        return 1
    }

    private func giveClient(to call: BusMessage) {
        let (sender, isDefault) = (call.sender, call.member == "GetClient")
        if isDefault, let path = defaultClients[sender] { return call.reply([.path(path)]) }
        let known = clients.values.first { $0.peer.name == sender }?.peer
        guard
            let peer = known
                ?? BusPeer(sender, on: bus, onLeaving: { [unowned self] gone in remove { $0.peer === gone } })
        else {
            return call.reply(error: "AccessDenied", "the bus does not tell who is calling")
        }
        guard clients.count < Self.mostClients,
            clients.values.filter({ $0.peer.user == peer.user }).count < Self.mostClientsPerUser
        else {
            return call.reply(
                error: "LimitsExceeded",
                "one user may have \(Self.mostClientsPerUser) clients, and all \(Self.mostClients); delete some")
        }
        clientCount += 1
        let path = Self.clientsPath + String(clientCount)
        clients[path] = GeoClueClient(
            path: path, peer: peer,
            connect: { [unowned self] in DaemonLink(sockets, condition: condition, on: loop, handler: $0) },
            onActivity: { [unowned self] in reviewUse() })
        if isDefault { defaultClients[sender] = path }
        call.reply([.path(path)])
    }

    private func remove(where isGone: (GeoClueClient) -> Bool) {
        for client in clients.values.filter(isGone) {
            client.stop()
            clients[client.path] = nil
            if defaultClients[client.peer.name] == client.path { defaultClients[client.peer.name] = nil }
        }
    }

    private func reviewUse() {
        guard clients.values.contains(where: \.isActive) != isInUse else { return }
        isInUse.toggle()
        locationd_bus_emit_changed(UnsafeMutableRawPointer(bus), Self.managerPath, Self.managerInterface, "InUse")
    }
}

private func text(_ pointer: UnsafePointer<CChar>?) -> String { pointer.map { String(cString: $0) } ?? "" }
