import LocationProtocol

/// What a client of gpsd's protocol has asked to be sent.
package struct WatchPolicy: Equatable, Sendable {
    package var isEnabled = false
    package var json = false
    package var nmea = false
    package var raw = 0

    package init() {}

    package var wantsJSON: Bool { isEnabled && json }
    /// There is no receiver whose own packets could be passed on, so `raw` gives sentences too.
    package var wantsSentences: Bool { isEnabled && (nmea || raw > 0) }
}

/// Reads one client's requests: `?NAME`, ended by a semicolon or a line's end, or `?NAME={…}`, ended by its brace.
package struct GPSDRequestReader {
    package enum Request: Equatable, Sendable {
        case version, devices, device, poll
        /// `policy` is as it now stands.
        case watch
        case invalid(String)
        /// Nothing more is read after it.
        case tooLong
    }

    package static let longestRequestInBytes = 1024

    package private(set) var policy = WatchPolicy()
    private var request: [UInt8] = []
    private var depth = 0
    private var strings = JSONStringTracker()

    package init() {}

    /// Nil until a request is complete.
    package mutating func consume(_ byte: UInt8) -> Request? {
        guard request.count <= Self.longestRequestInBytes else { return nil }
        let endsLine = byte == 0x0A || byte == 0x0D
        if endsLine || (byte == UInt8(ascii: ";") && !strings.isInString) { return request.isEmpty ? nil : finish() }
        if request.isEmpty, byte <= 0x20 { return nil }
        request.append(byte)
        guard request.count <= Self.longestRequestInBytes else { return .tooLong }
        if !strings.consume(byte), byte == UInt8(ascii: "{") || byte == UInt8(ascii: "}") {
            depth += byte == UInt8(ascii: "{") ? 1 : -1
            if depth <= 0 { return finish() }
        }
        return nil
    }

    private mutating func finish() -> Request {
        defer { (request, depth, strings) = ([], 0, JSONStringTracker()) }
        let name = request.prefix { $0 != UInt8(ascii: "=") && $0 != 0x20 }
        switch String(decoding: name, as: UTF8.self) {
        case "?VERSION": return .version
        case "?DEVICES": return .devices
        case "?POLL": return .poll
        case "?DEVICE": return .device
        case "?WATCH": return watch(Array(request.drop { $0 != UInt8(ascii: "=") }.dropFirst()))
        default: return .invalid("Unrecognized request; send ?VERSION; ?DEVICES; ?POLL; or ?WATCH={\"json\":true};")
        }
    }

    private mutating func watch(_ argument: [UInt8]) -> Request {
        struct Change: Decodable {
            let enable, json, nmea: Bool?
            let raw: Int?
        }
        guard !argument.isEmpty else { return .watch }
        guard JSONOutline(argument).depth <= Limits.nesting, let change = try? decodeJSON(Change.self, from: argument)
        else {
            return .invalid(
                "Invalid WATCH; give an object with enable, json and nmea as true or false, and raw as 0, 1 or 2")
        }
        policy.isEnabled = change.enable ?? true
        (policy.json, policy.nmea) = (change.json ?? policy.json, change.nmea ?? policy.nmea)
        policy.raw = change.raw.map { min(max($0, 0), 2) } ?? policy.raw
        return .watch
    }
}
