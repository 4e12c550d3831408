import Bridging
import EventLoop
import LocationModel
import LocationProtocol
import LocationSupport
import Scheduling

/// Asks the daemon how regions and alarms stand. No event tells that a region was added or removed, so it asks again.
final class SnapshotReader {
    /// Seconds between readings. Long lists of polygons are read more seldom, at this many bytes a second.
    private static let intervals = 5.0...300.0
    private static let bytesPerSecond = 4000.0

    /// Why no fix comes. It stands for the blindness where regions may not be seen.
    var locationProblem: String? {
        didSet { if locationProblem != oldValue { isDue = true } }
    }

    private unowned let link: DaemonLink
    private let loop: EventLoop
    private var isDue = false
    private var blindness: String?
    private var finished: Snapshot?
    /// Counts the readings, so that the answers to one that was given up are dropped.
    private var reading = 0
    private let crowding = Condition(recovery: "every region has a sensor")
    private lazy var timer = Timer(on: loop) { [unowned self] in isDue = true }

    init(_ link: DaemonLink, on loop: EventLoop) { (self.link, self.loop) = (link, loop) }

    func restart() {
        discard()
        isDue = true
    }

    /// An event has come, and must not be followed by an older state.
    func discard() {
        (finished, reading) = (nil, reading + 1)
        let soon = Uptime.now + Self.intervals.lowerBound
        timer.deadline = min(timer.deadline ?? soon, soon)
    }

    func note(_ status: Status) {
        if status.blindness != blindness { (blindness, isDue) = (status.blindness, true) }
    }

    func take() -> Snapshot? { finished.take() }

    func readIfDue() {
        struct Regions: Decodable {
            let regions: [Snapshot.RegionState]
            let next: String?
        }
        struct Alarms: Decodable { let alarms: [Alarm] }
        guard isDue, let status = link.status, status.allowsLocation else { return }
        (isDue, reading) = (false, reading + 1)
        var snapshot = Snapshot()
        link.ask(.listRegions(after: nil, limit: HomeAssistant.mostRegions)) { [unowned self] answer in
            let (line, bounds) = ((try? answer.get()) ?? [], Self.intervals)
            let list = try? decodeJSON(Regions.self, from: line)
            (snapshot.regions, snapshot.isPartial) = (list?.regions, list?.next != nil)
            crowding.note(
                snapshot.isPartial
                    ? "only the first \(list?.regions.count ?? 0) regions have a sensor; the others still give events"
                    : nil)
            timer.start(after: min(max(Double(line.count) / Self.bytesPerSecond, bounds.lowerBound), bounds.upperBound))
        }
        link.ask(.listAlarms) { [unowned self, number = reading] answer in
            snapshot.alarms = try? decodeJSON(Alarms.self, from: answer.get()).alarms
            snapshot.blindness = status.allowsJournal ? link.status?.blindness : locationProblem
            if number == reading { finished = snapshot }
        }
    }
}
