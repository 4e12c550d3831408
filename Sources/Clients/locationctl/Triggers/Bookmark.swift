import CommandOptions
import FoundationEssentials
import Glibc
import LocationProtocol
import LocationSupport

/// The last event of each topic that a named trigger has dealt with, kept on disk.
actor Bookmark {
    /// In bytes. With its suffix, it must fit the 255 of a file's name.
    private static let longestName = 200

    /// The file: each topic's sequence under its name, and under `journals` what that belongs to, where it is known.
    private struct Contents: Codable {
        private struct Journal: Codable {
            let journal: String?
            let runs: JournalRuns
        }

        private enum CodingKeys: String, CodingKey { case region, significantChange, visit, alarm, journals }

        var places: [Topic: JournalPlace] = [:]

        init() {}

        init(from decoder: any Decoder) throws {
            let members = try decoder.container(keyedBy: CodingKeys.self)
            let journals = try members.decodeIfPresent([String: Journal].self, forKey: .journals) ?? [:]
            for key in members.allKeys {
                guard let topic = Topic(rawValue: key.rawValue) else { continue }
                let known = journals[key.rawValue]
                places[topic] = JournalPlace(
                    sequence: try members.decode(Int64.self, forKey: key), journal: known?.journal,
                    runs: known?.runs ?? JournalRuns())
            }
        }

        func encode(to encoder: any Encoder) throws {
            var (members, journals) = (encoder.container(keyedBy: CodingKeys.self), [String: Journal]())
            for (topic, place) in places {
                guard let key = CodingKeys(rawValue: topic.rawValue) else { continue }
                try members.encode(place.sequence, forKey: key)
                journals[key.rawValue] = Journal(journal: place.journal, runs: place.runs)
            }
            try members.encode(journals, forKey: .journals)
        }
    }

    private let path: String
    private var contents = Contents()

    init(name: String) throws(UsageError) {
        guard !name.isEmpty, name.utf8.count <= Self.longestName, !name.contains("/"), !name.hasPrefix(".") else {
            throw UsageError(
                message: "--name must do as a file's name: 1 to \(Self.longestName) bytes, with no / and no leading dot"
            )
        }
        let folder = stateFolder() + "/on"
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
        guard let stored = try? decodeJSON(Contents.self, from: Data(contentsOf: URL(filePath: path))),
            stored.places.values.allSatisfy({ $0.sequence >= 0 })
        else {
            throw UsageError(message: "\(path) is damaged; remove it to go on from the next event")
        }
        contents = stored
    }

    func place(in topic: Topic) -> JournalPlace? { contents.places[topic] }

    /// Within the same journal.
    func advance(to sequence: Int64, in topic: Topic) {
        guard var place = place(in: topic) else { return }
        place.sequence = sequence
        move(to: place, in: topic)
    }

    /// A place that cannot be stored only means that events are run again after a restart.
    func move(to place: JournalPlace, in topic: Topic) {
        guard contents.places.updateValue(place, forKey: topic) != place else { return }
        do {
            // This syncs the new file before it takes the old one's name.
            try JSONEncoder().encode(contents).write(to: URL(filePath: path), options: .atomic)
        } catch {
            Output.warn("cannot store the place in \(path); check the disk")
        }
    }
}
