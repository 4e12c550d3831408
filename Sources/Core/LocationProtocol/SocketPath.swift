import LocationSupport

/// Where the daemon listens when nobody says otherwise.
package enum SocketPath {
    package static let system = "/run/locationd/locationd.sock"

    /// The socket of locationd-places, in the folder of locationd's.
    package static func places(beside path: String) -> String { named("places", beside: path) }

    package static func named(_ name: String, beside path: String) -> String {
        (path.lastIndex(of: "/").map { String(path[...$0]) } ?? "") + name + ".sock"
    }

    /// The socket of a daemon that an ordinary user runs.
    package static func user(environment: [String: String]) -> String? {
        // Without a login session there is no runtime folder, and /tmp would let others take the name.
        let base = UserFolder.runtime.path(in: environment) ?? UserFolder.cache.path(in: environment)
        return base.map { $0 + "/locationd/locationd.sock" }
    }
}
