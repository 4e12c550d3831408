/// Where the daemon listens when nobody says otherwise.
package enum SocketPath {
    package static let system = "/run/locationd/locationd.sock"

    /// The socket of locationd-places, in the folder of locationd's.
    package static func places(beside path: String) -> String {
        (path.lastIndex(of: "/").map { String(path[...$0]) } ?? "") + "places.sock"
    }

    /// The socket of a daemon that an ordinary user runs.
    package static func user(environment: [String: String]) -> String? {
        func folder(_ name: String) -> String? { environment[name].flatMap { $0.hasPrefix("/") ? $0 : nil } }
        // Without a login session there is no runtime folder, and /tmp would let others take the name.
        let base = folder("XDG_RUNTIME_DIR") ?? folder("XDG_CACHE_HOME") ?? folder("HOME").map { $0 + "/.cache" }
        return base.map { $0 + "/locationd/locationd.sock" }
    }
}
