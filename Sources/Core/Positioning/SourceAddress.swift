import FoundationEssentials
import Geodesy
import LocationModel
import LocationSupport

/// A parsed source, such as `gpsd://localhost`.
package struct SourceAddress: Sendable, Equatable {
    package enum Kind: Sendable, Equatable {
        case serial(path: String, baud: Int?, takesCorrections: Bool = false)
        case gpsd(HostAndPort, device: String?)
        case tcp(HostAndPort)
        case udp(HostAndPort)
        case replay(path: String, speed: Double, loops: Bool, restamps: Bool = false)
        case fixed(Coordinate)
        /// Fed by a program over the socket.
        case provider
        case auto
    }

    package let kind: Kind
    /// What events, messages and logs call it.
    package let name: String

    package static let auto = SourceAddress(kind: .auto, name: "auto")
    package static let providerPrefix = "provider:"

    package var isProvider: Bool { kind == .provider }

    package static func name(ofProvider name: some StringProtocol) -> String { providerPrefix + name.lowercased() }

    package var takesCorrections: Bool { if case .serial(_, _, true) = kind { true } else { false } }
}

extension SourceAddress {
    private static let forms =
        "write /dev/ttyACM0, serial:PATH?baud=N, gpsd://HOST, tcp://HOST:PORT, udp://ADDRESS:PORT, replay:FILE, fixed:LAT,LON, provider:NAME or auto"

    package init(_ text: String) throws(Failure) {
        let uri = text.hasPrefix("/") ? "serial:" + text : text
        let scheme = uri.prefix { $0 != ":" }.lowercased()
        let rest = uri.drop { $0 != ":" }.dropFirst()
        let authority = rest.trimmingPrefix("//").prefix { $0 != "/" }
        do throws(Failure) {
            switch scheme {
            case "auto" where rest.isEmpty:
                kind = .auto
            case "serial":
                kind = try Self.serial(rest)
            case "gpsd":
                let device = rest.trimmingPrefix("//").dropFirst(authority.count)
                // Both /dev/ttyUSB0 and //dev/ttyUSB0 are in use, and gpsd's network devices are URIs themselves.
                let bare = String(device.drop { $0 == "/" })
                kind = .gpsd(
                    try HostAndPort(authority, defaultPort: HostAndPort.localGPSD.port, defaultHost: "localhost"),
                    device: bare.isEmpty ? nil : bare.split(separator: "/").first?.last == ":" ? bare : "/" + bare)
            case "tcp":
                kind = .tcp(try HostAndPort(authority))
            case "udp":
                kind = .udp(try HostAndPort(authority, defaultHost: "0.0.0.0"))
            case "replay":
                kind = try Self.replay(rest)
            case "fixed":
                // After a space, a semicolon starts a comment in the configuration: "47,25 ; 8,5" would be 47°, 25°.
                guard !rest.contains(";"), let point = WrittenPoint(String(rest)).coordinate else {
                    throw Failure(
                        "write fixed:LAT,LON in decimal degrees, latitude within ±90 and longitude within ±180")
                }
                kind = .fixed(point)
            case "provider":
                guard (1...64).contains(rest.count),
                    rest.allSatisfy({ $0.isASCII && ($0.isLetter || $0.isNumber || "._-".contains($0)) })
                else { throw Failure("write provider:NAME with up to 64 letters, digits and ._-, as in provider:wifi") }
                kind = .provider
            default:
                throw Failure("not a kind of source; \(Self.forms)")
            }
        } catch {
            // The log must hold no coordinates, and text with a comma may be a mistyped "fixed:LAT,LON".
            let shown =
                scheme == "fixed" ? scheme : text.contains(",") ? String(text.prefix { !$0.isNumber }) + "…" : text
            throw Failure("source \(shown.quoted): \(error)")
        }
        name = kind == .provider ? Self.name(ofProvider: rest) : scheme == "fixed" || scheme == "auto" ? scheme : uri
    }

    private static func serial(_ text: Substring) throws(Failure) -> Kind {
        let (path, options) = try split(text, allowing: ["baud", "corrections"])
        guard let takesCorrections = flag(options["corrections"]) else {
            throw Failure("corrections takes no value; write serial:PATH?corrections")
        }
        guard let written = options["baud"] else {
            return .serial(path: path, baud: nil, takesCorrections: takesCorrections)
        }
        guard let baud = Int(written), BaudSearch.bauds.contains(baud) else {
            let rates = BaudSearch.bauds.sorted().map(String.init).joined(separator: ", ")
            throw Failure("baud must be one of \(rates); leave it out to have it found")
        }
        return .serial(path: path, baud: baud, takesCorrections: takesCorrections)
    }

    private static func replay(_ text: Substring) throws(Failure) -> Kind {
        let (path, options) = try split(text, allowing: ["speed", "loop", "now"])
        guard let speed = Double(options["speed"] ?? "1"), speed == 0 || (1e-3...1e9).contains(speed) else {
            throw Failure("speed must be a number from 0.001 up, or 0 for as fast as subscribers read")
        }
        guard let loops = flag(options["loop"]) else { throw Failure("loop takes no value; write replay:FILE?loop") }
        guard let restamps = flag(options["now"]) else { throw Failure("now takes no value; write replay:FILE?now") }
        return .replay(path: path, speed: speed, loops: loops, restamps: restamps)
    }

    /// Nil for a value that says neither yes nor no.
    private static func flag(_ written: String?) -> Bool? {
        guard let written else { return false }
        return ["": true, "1": true, "true": true, "0": false, "false": false][written]
    }

    private static func split(_ text: Substring, allowing names: [String]) throws(Failure) -> (String, [String: String])
    {
        let mark = text.lastIndex(of: "?") ?? text.endIndex
        guard mark > text.startIndex else { throw Failure("the path is missing; \(forms)") }
        var options: [String: String] = [:]
        for option in text[mark...].dropFirst().split(separator: "&") {
            let name = option.prefix { $0 != "=" }.lowercased()
            guard names.contains(name) else {
                throw Failure("unknown option \(name.quoted); the options are \(names.joined(separator: ", "))")
            }
            options[name] = option.drop { $0 != "=" }.dropFirst().lowercased()
        }
        return (String(text[..<mark]), options)
    }
}
