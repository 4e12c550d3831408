import CSystemd
import EventLoop

/// The USB serial ports that udev knows, and a callback when one is added or removed.
final class SerialDevices {
    struct Device {
        /// The stable name under /dev/serial/by-id, where there is one.
        let path: String
        /// Whether our udev rules mark its USB id as that of a receiver and nothing else.
        let isReceiver: Bool
        /// When udev set it up, in microseconds of uptime.
        let plugged: UInt64
    }

    private var monitor: OpaquePointer?
    private let onChange: () -> Void

    /// Without udev, as in a container, `onChange` is never called.
    init(on loop: EventLoop, onChange: @escaping () -> Void) {
        self.onChange = onChange
        guard sd_device_monitor_new(&monitor) >= 0, let monitor else { return }
        sd_device_monitor_filter_add_match_subsystem_devtype(monitor, "tty", nil)
        sd_device_monitor_attach_event(monitor, loop.handle)
        sd_device_monitor_start(
            monitor,
            { _, _, context in
                if let context { Unmanaged<SerialDevices>.fromOpaque(context).takeUnretainedValue().onChange() }
                return 0
            }, Unmanaged.passUnretained(self).toOpaque())
    }

    deinit { sd_device_monitor_unref(monitor) }

    static func list() -> [Device] {
        var enumerator: OpaquePointer?
        guard sd_device_enumerator_new(&enumerator) >= 0, let enumerator else { return [] }
        defer { sd_device_enumerator_unref(enumerator) }
        sd_device_enumerator_add_match_subsystem(enumerator, "tty", 1)
        sd_device_enumerator_add_match_sysname(enumerator, "ttyUSB*")
        sd_device_enumerator_add_match_sysname(enumerator, "ttyACM*")
        guard let first = sd_device_enumerator_get_device_first(enumerator) else { return [] }
        return sequence(first: first) { _ in sd_device_enumerator_get_device_next(enumerator) }.compactMap { device in
            func property(_ name: String) -> String? {
                var value: UnsafePointer<CChar>?
                return sd_device_get_property_value(device, name, &value) >= 0 ? value.map { String(cString: $0) } : nil
            }
            guard let node = property("DEVNAME") else { return nil }
            let stable = property("DEVLINKS")?.split(separator: " ").first { $0.hasPrefix("/dev/serial/by-id/") }
            return Device(
                path: stable.map(String.init) ?? node, isReceiver: property("LOCATIOND_GNSS") == "1",
                plugged: property("USEC_INITIALIZED").flatMap { UInt64($0) } ?? 0)
        }
    }
}
