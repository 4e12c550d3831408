import LocationProtocol

/// The lines that are sent to gpsd.
package enum GPSDCommand {
    package static let listDevices = Array("?DEVICES;\n".utf8)
    package static let stopWatching = Array("?WATCH={\"enable\":false};\n".utf8)

    package static func watch(packets: Bool, device: String? = nil) -> [UInt8] {
        let policy = JSONWriter.line {
            $0.member("enable", true)
            $0.member("json", true)
            $0.member("raw", packets ? 1 : 0)
            $0.member("device", device)
        }
        return "?WATCH=".utf8 + policy.dropLast() + ";\n".utf8
    }
}
