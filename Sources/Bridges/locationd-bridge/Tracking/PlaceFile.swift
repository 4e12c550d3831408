import Bridging
import CLinux
import EventLoop
import FoundationEssentials
import Glibc
import LocationProtocol
import LocationSupport
import Scheduling

/// Keeps a tracker's place on disk. A place that is stored late only means that some reports are sent again.
final class PlaceFile {
    /// Positions are stored ever more seldom, up to this many seconds apart, which spares an SD card.
    private static let positionDelays = 1.0...300.0
    /// The events of one burst share a write.
    private static let eventDelayInSeconds = 0.2

    private(set) var place: TrackerPlace?
    private var stored: TrackerPlace?
    private let path: String
    private let lock: Descriptor
    private let loop: EventLoop
    private var delays = Backoff(seconds: PlaceFile.positionDelays)
    private let condition = Condition(recovery: "the place can be stored again")
    private lazy var due = Timer(on: loop) { [unowned self] in store() }

    init(path: String, on loop: EventLoop) throws(Failure) {
        (self.path, self.loop) = (path, loop)
        try Files.makeFolder(Files.parent(of: path), mode: 0o700)
        guard let lock = Descriptor(open(path + ".lock", O_CREAT | O_RDWR | O_CLOEXEC, 0o600)) else {
            throw Failure(
                "cannot keep a place in \(Files.parent(of: path))", code: errno, cure: "give another --state-dir")
        }
        guard flock(lock.number, LOCK_EX | LOCK_NB) == 0 else {
            throw Failure("another bridge keeps its place in \(path); stop it, or give another --state-dir")
        }
        self.lock = lock
        guard Files.exists(path) else { return }
        if let read = try? decodeJSON(TrackerPlace.self, from: Files.text(at: path, limit: 4 << 20).utf8), read.isValid
        {
            (place, stored) = (read, read)
        } else {
            // A tracker that will not start is worse than a gap.
            rename(path, path + ".damaged")
            Log.error(
                "\(path) is damaged, so reports go on from now; `locationctl history export` has what was not sent")
        }
    }

    func begin(at first: TrackerPlace) {
        place = first
        store()
    }

    func change(isUrgent: Bool, _ change: (inout TrackerPlace) -> Void) {
        guard var changed = place else { return }
        change(&changed)
        guard changed != place else { return }
        place = changed
        let soon = Uptime.now + Self.eventDelayInSeconds
        if isUrgent {
            due.deadline = min(due.deadline ?? soon, soon)
        } else if due.deadline == nil {
            due.start(after: delays.next())
        }
    }

    /// After an outage much is sent in little time.
    func storeOften() {
        delays.reset()
        if place != stored { due.start(after: delays.next()) }
    }

    func store() {
        due.cancel()
        guard let place, place != stored else { return }
        do {
            // This syncs the new file before it takes the old one's name.
            try JSONEncoder().encode(place).write(to: URL(filePath: path), options: .atomic)
            stored = place
            condition.note(nil)
        } catch {
            condition.note("cannot store the place in \(path), so a restart may repeat or miss reports; check the disk")
            due.start(after: delays.next())
        }
    }
}
