import CommandOptions
import EventLoop
import LocationSupport

/// A running bridge.
protocol Bridge: AnyObject {
    /// The loop has stopped, and the process is about to end.
    func finish()
}

extension Bridge {
    func finish() {}
}

typealias Starter = (EventLoop) throws(Failure) -> any Bridge

/// One kind of bridge.
struct Kind: Sendable {
    let name: String
    let summary: String
    let options: [OptionSpec]
    let example: String
    /// Checks the settings, and touches no socket.
    let prepare: @Sendable (BridgeSettings) throws(Failure) -> Starter

    static let all: [Kind] = [.gpsd, .nmea, .chrony, .geoclue, .mqtt, .traccar, .ntrip, .wifi, .modem]
}

extension OptionSpec {
    static let socket = OptionSpec(
        "socket", value: "PATH", help: "the daemon's socket, instead of $LOCATIOND_SOCKET or the usual ones")
    static let stateFolder = OptionSpec(
        "state-dir", value: "DIR", help: "where a bridge keeps its place, or what it has learned")
    static let passwordFile = OptionSpec(
        "password-file", value: "FILE", help: "holds the user's password; under systemd, the credential `password`")
    static let authorities = OptionSpec(
        "ca-file", value: "FILE", help: "certificates to trust, in place of the system's")
}
