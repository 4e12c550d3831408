import CommandOptions
import EventLoop
import FoundationEssentials
import Glibc
import LocationProtocol
import LocationSupport

/// The flags, and the settings that follow from them, the file and who runs the daemon.
struct Invocation: Sendable {
    private static let specs = [
        OptionSpec("config", value: "FILE", help: "the configuration; /dev/null is a valid one"),
        OptionSpec("socket", value: "PATH", help: "where clients connect"),
        OptionSpec("state-dir", value: "DIR", help: "where regions and the journal are kept"),
        OptionSpec("source", value: "URI", help: "where positions come from; repeat it for a list, best first"),
        OptionSpec("iio-root", value: "DIR", help: "look for sensors here, not in /sys/bus/iio/devices"),
        OptionSpec("check-config", help: "check the configuration and the flags, and end"),
        OptionSpec("version", help: "print the version"),
        OptionSpec("help", help: "print this", short: "h"),
    ]

    static let help = """
        Usage: locationd [OPTION]...
        Publishes location, heading and region events as JSON lines on a Unix socket.

        \(describe(specs))

        Sources:
          /dev/ttyACM0, serial:PATH?baud=N   NMEA or UBX on a port; without baud the rate is found
          gpsd://HOST[:PORT][/DEVICE]        gpsd
          tcp://HOST:PORT, udp://ADDR:PORT   the same over the network
          replay:FILE[?speed=N&loop]         an NMEA or UBX log, or a GPX file
          fixed:LAT,LON                      a fixed position
          auto                               the local gpsd, else a known USB receiver (the default)

        Flags override the file. Root uses /etc/locationd, /run/locationd and /var/lib/locationd, and
        other users their XDG folders.
        """

    let options: ParsedOptions
    private let environment = ProcessInfo.processInfo.environment

    init(_ arguments: [String]) throws(UsageError) {
        options = try ParsedOptions(arguments, specs: Self.specs)
        if let extra = options.operands.first {
            throw UsageError(message: "unexpected argument \(extra.quoted); a source goes after --source")
        }
        if let empty = Self.specs.first(where: { $0.value != nil && options.values($0.name).contains("") }) {
            throw UsageError(message: "--\(empty.name) is empty; write \(empty.synopsis)")
        }
    }

    private var isSystem: Bool { geteuid() == 0 || environment["STATE_DIRECTORY"] != nil }

    /// Nil if none is named and the usual one does not exist.
    var configurationPath: String? {
        options.value("config")
            ?? Files.configuration(named: "locationd.conf", isSystem: isSystem, environment: environment)
    }

    func configuration() throws(Failure) -> Configuration {
        var configuration = try configurationPath.map(Configuration.init) ?? Configuration()
        if options.has("source") { configuration.service.sources = [] }
        for source in options.values("source") {
            do { try configuration.service.addSource(source) } catch { throw Failure("--source: \(error)") }
        }
        configuration.sensors.root = options.value("iio-root") ?? configuration.sensors.root
        configuration.socket =
            options.value("socket") ?? configuration.socket
            ?? (isSystem ? SocketPath.system : SocketPath.user(environment: environment))
        let usual = isSystem ? "/var/lib/locationd" : UserFolder.state.path(in: environment).map { $0 + "/locationd" }
        configuration.stateFolder =
            options.value("state-dir") ?? configuration.stateFolder ?? environment["STATE_DIRECTORY"] ?? usual
        return configuration
    }
}
