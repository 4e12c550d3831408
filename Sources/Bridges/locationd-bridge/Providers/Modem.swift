import CSystemd
import LocationSupport

/// The location interface of one of ModemManager's modems. Every call blocks.
final class Modem {
    /// ModemManager's sources of location.
    private enum Source {
        static let cell: UInt32 = 1
        static let nmea: UInt32 = 4
        /// Another program reads the receiver's port, and ModemManager must keep off it.
        static let unmanaged: UInt32 = 16
    }

    private static let service = "org.freedesktop.ModemManager1"
    private static let interface = service + ".Modem.Location"
    /// Starting the receiver takes some seconds.
    private static let timeoutInMicroseconds: UInt64 = 10_000_000

    private let bus: OpaquePointer
    private var path = ""
    private var capabilities: UInt32 = 0
    /// What was set before we came, which other programs may rely on.
    private var (theirs, signals) = (UInt32(0), false)
    private var enabled: UInt32 = 0

    /// The first modem with a receiver, else the first that tells its cell.
    /// With `ownsReceiver`, a receiver that is on was left on by us.
    init(ownsReceiver: Bool) throws(Failure) {
        bus = try openSystemBus()
        var found: [(path: String, capabilities: UInt32)] = []
        for candidate in try modems() {
            path = candidate
            found.append((path, try number("Capabilities")))
        }
        guard
            let best = found.first(where: { $0.1 & Source.nmea != 0 })
                ?? found.first(where: { $0.1 & Source.cell != 0 })
        else { throw Failure("ModemManager has no modem that tells a location; see `mmcli -L`, and enable the modem") }
        (path, capabilities) = best
        enabled = try number("Enabled")
        theirs = ownsReceiver ? enabled & ~Source.nmea : enabled
        let reply = try property("SignalsLocation")
        reply.enter("v", of: "b") { signals = reply.readFlag() ?? false }
    }

    deinit { sd_bus_flush_close_unref(bus) }

    var isReceiverTheirs: Bool { theirs & Source.nmea != 0 }
    var hasReceiver: Bool { capabilities & Source.nmea != 0 && theirs & Source.unmanaged == 0 }

    /// Signals stay as they were: they would tell the position to every user on the bus.
    func enable(cell: Bool, receiver: Bool) throws(Failure) {
        let sources = theirs | (cell ? capabilities & Source.cell : 0) | (receiver && hasReceiver ? Source.nmea : 0)
        guard sources != enabled else { return }
        _ = try call("Setup", [.number(sources), .flag(signals)])
        enabled = sources
    }

    /// By itself ModemManager passes on a fix only every 30 s.
    func passOnEveryFix() throws(Failure) { if hasReceiver { _ = try call("SetGpsRefreshRate", [.number(0)]) } }

    func read() throws(Failure) -> (cell: String?, nmea: String?) {
        let reply = try call("GetLocation", [])
        var texts: [UInt32: String] = [:]
        reply.enter("a", of: "{uv}") {
            while reply.enter(
                "e", of: "uv",
                {
                    let source = reply.readNumber() ?? 0
                    if !reply.enter("v", of: "s", { texts[source] = reply.readText() }) { reply.skip("v") }
                })
            {}
        }
        return (texts[Source.cell], texts[Source.nmea])
    }

    func accessTechnologies() throws(Failure) -> UInt32 {
        try number("AccessTechnologies", of: Self.service + ".Modem")
    }

    private func modems() throws(Failure) -> [String] {
        path = "/org/freedesktop/ModemManager1"
        let reply = try call("GetManagedObjects", [], of: "org.freedesktop.DBus.ObjectManager")
        var paths: [String] = []
        func readInterface(of object: String?) {
            if reply.readText() == Self.interface, let object { paths.append(object) }
            reply.skip("a{sv}")
        }
        func readObject() {
            let object = reply.readText("o")
            reply.enter("a", of: "{sa{sv}}") { while reply.enter("e", of: "sa{sv}", { readInterface(of: object) }) {} }
        }
        reply.enter("a", of: "{oa{sa{sv}}}") { while reply.enter("e", of: "oa{sa{sv}}", readObject) {} }
        return paths.sorted()
    }

    private func number(_ name: String, of interface: String = interface) throws(Failure) -> UInt32 {
        let reply = try property(name, of: interface)
        var number: UInt32?
        reply.enter("v", of: "u") { number = reply.readNumber() }
        return number ?? 0
    }

    private func property(_ name: String, of interface: String = interface) throws(Failure) -> BusMessage {
        try call("Get", [.text(interface), .text(name)], of: "org.freedesktop.DBus.Properties")
    }

    private func call(_ member: String, _ values: [BusValue], of interface: String = interface) throws(Failure)
        -> BusMessage
    {
        // Whatever else the bus has sent would pile up.
        while sd_bus_process(bus, nil) > 0 {}
        guard
            let call = BusMessage(making: {
                sd_bus_message_new_method_call(bus, $0, Self.service, path, interface, member)
            })
        else { throw Failure("the system bus has gone") }
        values.forEach(call.append)
        var error = sd_bus_error()
        defer { sd_bus_error_free(&error) }
        if let reply = BusMessage(making: { sd_bus_call(bus, call.pointer, Self.timeoutInMicroseconds, &error, $0) }) {
            return reply
        }
        let (name, message) = (error.name.map { String(cString: $0) }, error.message.map { String(cString: $0) })
        switch name?.split(separator: ".").last {
        case "ServiceUnknown"?, "NameHasNoOwner"?: throw Failure("ModemManager is not running; install and start it")
        case "Unauthorized"?, "AccessDenied"?:
            throw Failure("ModemManager refuses \(member); use the bridge's unit, whose user polkit allows")
        default: throw Failure("ModemManager's \(member) fails: \(message ?? "no reason is given")")
        }
    }
}
