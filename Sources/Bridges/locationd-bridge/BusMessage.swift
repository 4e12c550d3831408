import CGeoClue
import CSystemd
import LocationSupport

func openSystemBus() throws(Failure) -> OpaquePointer {
    var bus: OpaquePointer?
    let status = sd_bus_open_system(&bus)
    guard status >= 0, let bus else { throw Failure("cannot reach the system bus", code: -status, cure: "start dbus") }
    return bus
}

/// A value on D-Bus, of the types that GeoClue and ModemManager use.
enum BusValue {
    case flag(Bool)
    case number(UInt32)
    case real(Double)
    case text(String)
    case path(String)
    case pair(UInt64, UInt64)
}

/// One message of sd-bus, kept alive.
final class BusMessage {
    let pointer: OpaquePointer

    init?(_ pointer: OpaquePointer?) {
        guard let pointer = sd_bus_message_ref(pointer) else { return nil }
        self.pointer = pointer
    }

    /// `make` is one of sd-bus's functions that give a new message.
    convenience init?(making make: (UnsafeMutablePointer<OpaquePointer?>) -> Int32) {
        var made: OpaquePointer?
        guard make(&made) >= 0 else { return nil }
        defer { sd_bus_message_unref(made) }
        self.init(made)
    }

    deinit { sd_bus_message_unref(pointer) }

    var sender: String { sd_bus_message_get_sender(pointer).map { String(cString: $0) } ?? "" }
    var path: String { sd_bus_message_get_path(pointer).map { String(cString: $0) } ?? "" }
    var member: String { sd_bus_message_get_member(pointer).map { String(cString: $0) } ?? "" }

    func append(_ value: BusValue) {
        func basic<Value>(_ type: Unicode.Scalar, _ value: Value) {
            _ = withUnsafePointer(to: value) { sd_bus_message_append_basic(pointer, Self.code(type), $0) }
        }
        switch value {
        case .flag(let flag): basic("b", Int32(flag ? 1 : 0))
        case .number(let number): basic("u", number)
        case .real(let real): basic("d", real)
        case .text(let text): sd_bus_message_append_basic(pointer, Self.code("s"), text)
        case .path(let path): sd_bus_message_append_basic(pointer, Self.code("o"), path)
        case .pair(let first, let second):
            container("r", of: "tt") { for part in [first, second] { basic("t", part) } }
        }
    }

    func container(_ type: Unicode.Scalar, of contents: String, _ fill: () -> Void) {
        sd_bus_message_open_container(pointer, Self.code(type), contents)
        fill()
        sd_bus_message_close_container(pointer)
    }

    func readNumber() -> UInt32? {
        var number: UInt32 = 0
        return sd_bus_message_read_basic(pointer, Self.code("u"), &number) > 0 ? number : nil
    }

    func readFlag() -> Bool? {
        var flag: Int32 = 0
        return sd_bus_message_read_basic(pointer, Self.code("b"), &flag) > 0 ? flag != 0 : nil
    }

    func skip(_ types: String) { sd_bus_message_skip(pointer, types) }

    /// `type` is `s`, or `o` for a path.
    func readText(_ type: Unicode.Scalar = "s") -> String? {
        var text: UnsafePointer<CChar>?
        let status = withUnsafeMutablePointer(to: &text) { sd_bus_message_read_basic(pointer, Self.code(type), $0) }
        return status > 0 ? text.map { String(cString: $0) } : nil
    }

    /// False at the end of the enclosing one, and for another type. `read` must take all that it holds.
    @discardableResult
    func enter(_ type: Unicode.Scalar, of contents: String, _ read: () -> Void) -> Bool {
        guard sd_bus_message_enter_container(pointer, Self.code(type), contents) > 0 else { return false }
        read()
        return sd_bus_message_exit_container(pointer) >= 0
    }

    func send() { sd_bus_send(nil, pointer, nil) }

    func reply(_ values: [BusValue] = []) {
        guard let reply = BusMessage(making: { sd_bus_message_new_method_return(pointer, $0) }) else { return }
        values.forEach(reply.append)
        reply.send()
    }

    func reply(error name: String, _ message: String) {
        locationd_bus_reply_error(UnsafeMutableRawPointer(pointer), "org.freedesktop.DBus.Error." + name, message)
    }

    private static func code(_ type: Unicode.Scalar) -> CChar { CChar(truncatingIfNeeded: type.value) }
}
