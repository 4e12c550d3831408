import FoundationEssentials
import Glibc
import LocationSupport

package enum Files {
    /// A small text file. Files in sysfs misstate their size and fail with a telling `errno`, so this reads by itself.
    package static func text(at path: String, limit: Int = 4096) throws(Failure) -> String {
        guard let file = Descriptor(open(path, O_RDONLY | O_CLOEXEC)) else { throw Failure(path, code: errno) }
        var bytes: [UInt8] = []
        var outcome: Int32?
        while outcome == nil, bytes.count <= limit {
            file.read(upTo: 1024) {
                switch $0 {
                case .bytes(let more): bytes += more
                case .end: outcome = 0
                case .nothingYet: outcome = EAGAIN
                case .failed(let code): outcome = code
                }
            }
        }
        guard let outcome else { throw Failure("\(path): longer than the limit of \(limit) bytes") }
        guard outcome == 0 else { throw Failure(path, code: outcome) }
        return String(decoding: bytes, as: UTF8.self)
    }

    /// Sorted; empty if there is no such folder.
    package static func names(in folder: String) -> [String] {
        ((try? FileManager.default.contentsOfDirectory(atPath: folder)) ?? []).sorted()
    }

    package static func exists(_ path: String) -> Bool { access(path, F_OK) == 0 }

    /// The system's or the user's configuration file of this name, if it exists.
    package static func configuration(named name: String, isSystem: Bool, environment: [String: String]) -> String? {
        guard let folder = isSystem ? "/etc" : UserFolder.configuration.path(in: environment) else { return nil }
        let path = "\(folder)/locationd/\(name)"
        return exists(path) ? path : nil
    }

    /// Makes a folder and its parents.
    package static func makeFolder(_ path: String, mode: mode_t) throws(Failure) {
        guard !path.isEmpty, !exists(path) else { return }
        try makeFolder(parent(of: path), mode: mode | 0o055)
        guard mkdir(path, mode) == 0 || errno == EEXIST else { throw Failure("cannot create \(path)", code: errno) }
    }

    package static func parent(of path: String) -> String {
        String(path[..<(path.lastIndex(of: "/") ?? path.startIndex)])
    }
}
