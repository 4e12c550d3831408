import CommandOptions
import EventLoop
import FoundationEssentials
import Glibc
import HTTP
import LocationModel
import LocationProtocol
import LocationSupport

/// The flags, and the settings that follow from them, the file and who runs the program.
struct Launch {
    private static let osrmModes = TravelMode.onRoads.map(\.rawValue).joined(separator: ", ")
    private static let specs = [
        OptionSpec("config", value: "FILE", help: "the settings, in place of places.conf"),
        OptionSpec("socket", value: "PATH", help: "listen here, not on places.sock"),
        OptionSpec("nominatim", value: "URL", help: "a Nominatim server, for streets and landmarks"),
        OptionSpec("osrm", value: "MODE=URL", help: "an OSRM server for one of \(osrmModes); repeat it"),
        OptionSpec("valhalla", value: "URL", help: "a Valhalla server, for transit and the modes that have no OSRM"),
        OptionSpec("check-config", help: "check the settings and the data that they name, and end"),
        OptionSpec("version", help: "show the version"),
        OptionSpec("help", help: "show this help", short: "h"),
    ]

    static let help = """
        Usage: locationd-places [OPTION]...
        Answers geocoding and directions as JSON lines on a Unix socket.

        \(describe(specs))

        Towns are known offline. Nothing leaves this machine unless a server is named.
        Flags override the file, which is /etc/locationd/places.conf for root and systemd, and
        ~/.config/locationd/places.conf for other users.
        """

    let options: ParsedOptions
    private let environment = ProcessInfo.processInfo.environment

    init(_ arguments: [String]) throws(UsageError) {
        options = try ParsedOptions(arguments, specs: Self.specs)
        guard options.operands.isEmpty else {
            throw UsageError(message: "this program takes only options; to look a place up, use locationctl geocode")
        }
        guard options.value("socket") != "" else { throw UsageError(message: "--socket is empty; give a path") }
    }

    func configuration() throws(Failure) -> Configuration {
        let usual = Files.configuration(named: "places.conf", isSystem: geteuid() == 0, environment: environment)
        var configuration = try (options.value("config") ?? usual).map(Configuration.init) ?? Configuration()
        let neighbour = geteuid() == 0 ? SocketPath.system : SocketPath.user(environment: environment)
        configuration.socket = options.value("socket") ?? configuration.socket ?? neighbour.map(SocketPath.places)
        if let url = options.value("nominatim") { configuration.nominatim = try server(url, of: "--nominatim") }
        if let url = options.value("valhalla") { configuration.valhalla = try server(url, of: "--valhalla") }
        for text in options.values("osrm") {
            let mode = TravelMode(rawValue: String(text.prefix { $0 != "=" }))
            guard TravelMode.onRoads.contains(mode) else {
                throw Failure("--osrm takes MODE=URL, where MODE is one of \(Self.osrmModes)")
            }
            configuration.osrm[mode] = try server(String(text.dropFirst(mode.rawValue.count + 1)), of: "--osrm")
        }
        return configuration
    }

    private func server(_ url: String, of flag: String) throws(Failure) -> ServerAddress {
        do { return try ServerAddress(url) } catch { throw Failure("\(flag): \(error)") }
    }
}
