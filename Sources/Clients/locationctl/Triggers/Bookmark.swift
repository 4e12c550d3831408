import CommandOptions
import FoundationEssentials
import Glibc
import LocationProtocol
import LocationSupport

/// The last event of each topic that a named trigger has dealt with, kept on disk.
actor Bookmark {
    /// In bytes. With its suffix, it must fit the 255 of a file's name.
    private static let longestName = 200

    private let path: String
    private var places: [String: Int64] = [:]

    init(name: String) throws(UsageError) {
        guard !name.isEmpty, name.utf8.count <= Self.longestName, !name.contains("/"), !name.hasPrefix(".") else {
            throw UsageError(
                message: "--name must do as a file's name: 1 to \(Self.longestName) bytes, with no / and no leading dot"
            )
        }
        let environment = ProcessInfo.processInfo.environment
        let state = UserFolder.state.path(in: environment) ?? URL.homeDirectory.path + "/.local/state"
        let folder = state + "/locationctl/on"
        path = "\(folder)/\(name).json"
        try? FileManager.default.createDirectory(atPath: folder, withIntermediateDirectories: true)
        // The lock is held until the process ends.
        let lock = open("\(folder)/\(name).lock", O_CREAT | O_RDWR | O_CLOEXEC, 0o600)
        guard lock >= 0 else {
            throw UsageError(
                message:
                    "cannot keep a place in \(folder): \(String(cString: strerror(errno)).lowercased()); set XDG_STATE_HOME"
            )
        }
        var whole = flock(l_type: Int16(F_WRLCK), l_whence: 0, l_start: 0, l_len: 0, l_pid: 0)
        guard fcntl(lock, F_SETLK, &whole) == 0 else {
            throw UsageError(
                message: "another locationctl is running as \(name.quoted); stop it, or choose another --name")
        }
        guard access(path, F_OK) == 0 else { return }
        guard let stored = try? decodeJSON([String: Int64].self, from: Data(contentsOf: URL(filePath: path))),
            stored.values.allSatisfy({ $0 >= 0 })
        else {
            throw UsageError(message: "\(path) is damaged; remove it to go on from the next event")
        }
        places = stored
    }

    func place(in topic: Topic) -> Int64? { places[topic.rawValue] }

    /// A place that cannot be stored only means that events are run again after a restart.
    func move(to sequence: Int64, in topic: Topic) {
        places[topic.rawValue] = sequence
        do {
            // This syncs the new file before it takes the old one's name.
            try JSONEncoder().encode(places).write(to: URL(filePath: path), options: .atomic)
        } catch {
            Output.warn("cannot store the place in \(path); check the disk")
        }
    }
}
