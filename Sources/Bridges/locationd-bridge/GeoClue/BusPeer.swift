import CSystemd

/// A program on the bus, as the bus vouches for it. The bus had these from the kernel when the program connected.
final class BusPeer {
    let name: String
    private(set) var user: UInt32 = .max
    private(set) var groups: [UInt32] = []
    private(set) var process: Int32?

    private let bus: OpaquePointer
    private let onLeaving: (BusPeer) -> Void
    private var track: OpaquePointer?

    /// Nil if it has left already.
    init?(_ name: String, on bus: OpaquePointer, onLeaving: @escaping (BusPeer) -> Void) {
        (self.name, self.bus, self.onLeaving) = (name, bus, onLeaving)
        guard readCredentials() else { return nil }
        sd_bus_track_new(
            bus, &track,
            { _, context in
                guard let context else { return 0 }
                let peer = Unmanaged<BusPeer>.fromOpaque(context).takeUnretainedValue()
                peer.onLeaving(peer)
                return 1
            }, Unmanaged.passUnretained(self).toOpaque())
        guard sd_bus_track_add_name(track, name) >= 0 else { return nil }
    }

    deinit { sd_bus_track_unref(track) }

    /// Only this peer hears it.
    func signal(_ member: String, of interface: String, at path: String, _ fill: (BusMessage) -> Void) {
        guard let signal = BusMessage(making: { sd_bus_message_new_signal(bus, $0, path, interface, member) }) else {
            return
        }
        sd_bus_message_set_destination(signal.pointer, name)
        fill(signal)
        signal.send()
    }

    private func readCredentials() -> Bool {
        let (daemon, path) = ("org.freedesktop.DBus", "/org/freedesktop/DBus")
        guard
            let call = BusMessage(making: {
                sd_bus_message_new_method_call(bus, $0, daemon, path, daemon, "GetConnectionCredentials")
            })
        else { return false }
        call.append(.text(name))
        guard let reply = BusMessage(making: { sd_bus_call(bus, call.pointer, 0, nil, $0) }) else { return false }
        reply.enter("a", of: "{sv}") { while reply.enter("e", of: "sv", { read(entryOf: reply) }) {} }
        return user != .max
    }

    private func read(entryOf reply: BusMessage) {
        switch reply.readText() {
        case "UnixUserID": reply.enter("v", of: "u") { user = reply.readNumber() ?? .max }
        case "ProcessID":
            reply.enter("v", of: "u") { process = reply.readNumber().flatMap { $0 > 0 ? Int32(exactly: $0) : nil } }
        case "UnixGroupIDs":
            reply.enter("v", of: "au") {
                reply.enter("a", of: "u") { while let group = reply.readNumber() { groups.append(group) } }
            }
        default: sd_bus_message_skip(reply.pointer, "v")
        }
    }
}
