import CLinux
import EventLoop
import Glibc

/// Tells which system service a process belongs to.
///
/// The sandbox hides other users' processes in /proc, so this looks for the process in the services' control groups.
enum ControlGroups {
    /// The second is systemd's hierarchy on a machine that also has the first version of control groups.
    private static let roots = ["/sys/fs/cgroup", "/sys/fs/cgroup/unified"]
    /// A service that manages its own groups could nest them without end.
    private static let mostGroupsPerUnit = 64
    private static let longestListInBytes = 1 << 20

    static func unit(among units: Set<String>, ofPeer socket: Descriptor) -> String? {
        guard !units.isEmpty, let unit = unit(among: units, of: locationd_peer_process(socket.number)) else {
            return nil
        }
        // The pid of a process that has ended may have gone to another.
        return locationd_peer_has_ended(socket.number) ? nil : unit
    }

    static func unit(among units: Set<String>, of process: Int32) -> String? {
        guard !units.isEmpty, process > 0 else { return nil }
        // Only slices are entered, which keeps out what a user's own manager has named.
        var slices = roots
        while let slice = slices.popLast() {
            for name in folders(in: slice) {
                if name.hasSuffix(".slice") { slices.append("\(slice)/\(name)") }
                if units.contains(name), holds("\(slice)/\(name)", process) { return name }
            }
        }
        return nil
    }

    private static func holds(_ unit: String, _ process: Int32) -> Bool {
        var groups = [unit]
        for _ in 0..<mostGroupsPerUnit {
            guard let group = groups.popLast() else { break }
            let members = (try? Files.text(at: "\(group)/cgroup.procs", limit: longestListInBytes)) ?? ""
            if members.split(separator: "\n").contains(String(process)[...]) { return true }
            groups += folders(in: group).map { "\(group)/\($0)" }
        }
        return false
    }

    private static func folders(in path: String) -> [String] {
        guard let folder = opendir(path) else { return [] }
        defer { closedir(folder) }
        var names: [String] = []
        while let name = locationd_next_folder(UnsafeMutableRawPointer(folder)) { names.append(String(cString: name)) }
        return names
    }
}
