import LocationModel
import LocationSupport

/// What the daemon sends unasked.
package enum Event: Sendable, Equatable {
    case location(Location)
    case heading(Heading)
    case satellites([Satellite])
    case status(Status)
    case proximity(Proximity)
    case calibration(CalibrationProgress)
    case demand(ProviderDemand)
    case journal(JournalEvent, Stamp)
    /// An event read back from the journal, which keeps it as a line with no stamp.
    case stored(line: [UInt8], sequence: Int64)
    /// Why a subscriber hears nothing.
    case error(LocationError, topic: Topic)
    case skipped(Topic, count: Int?)

    /// The topic of an event that the next one of that topic makes stale.
    fileprivate var perishableTopic: Topic? {
        switch self {
        case .location: .location
        case .heading: .heading
        case .satellites: .satellites
        case .proximity: .proximity
        case .stored, .journal, .status, .calibration, .demand, .error, .skipped: nil
        }
    }

    package var line: [UInt8] {
        switch self {
        case .location(let location): JSONWriter.line(type: "location") { $0.members(of: location) }
        case .heading(let heading): JSONWriter.line(type: "heading") { $0.members(of: heading) }
        case .status(let status): JSONWriter.line(type: "status") { $0.members(of: status) }
        case .proximity(let proximity): JSONWriter.line(type: "proximity") { $0.members(of: proximity) }
        case .calibration(let progress): JSONWriter.line(type: "calibration") { $0.members(of: progress) }
        case .journal(let event, let stamp): event.line(stamp)
        case .stored(let line, let sequence): JSONWriter.line(extending: line) { $0.members(of: .sequence(sequence)) }
        case .satellites(let satellites):
            JSONWriter.line(type: "satellites") { json in
                json.key("satellites")
                json.array(satellites) { json, satellite in json.object { $0.members(of: satellite) } }
            }
        case .demand(let demand):
            JSONWriter.line(type: "demand") { json in
                json.member("wanted", demand.wanted)
                json.member("desiredAccuracy", demand.desiredAccuracy)
                json.member("ended", demand.ended)
            }
        case .error(let error, let topic):
            JSONWriter.line(type: "error") { json in
                json.member("topic", topic.rawValue)
                json.members(of: error)
            }
        case .skipped(let topic, let count):
            JSONWriter.line(type: "skipped") { json in
                json.member("topic", topic.rawValue)
                json.member("count", count)
            }
        }
    }
}

/// An event on its way to any number of clients. It is encoded at most once.
package final class SharedEvent {
    package let event: Event
    /// Stored, since asking `event` would copy it for each client.
    package let perishableTopic: Topic?
    package private(set) lazy var line = event.line

    package init(_ event: consuming Event) {
        perishableTopic = event.perishableTopic
        self.event = event
    }
}

package enum CalibrationProgress: Sendable, Equatable {
    case collecting(coverage: Double)
    case done(isLevel: Bool)
    case failed(reason: String)
}

extension JSONWriter {
    /// The first line on either socket. `example` writes a request to try.
    package static func hello(example: (inout JSONWriter) -> Void) -> [UInt8] {
        line(type: "hello") { json in
            json.member("protocol", 1 as Int)
            json.member("version", productVersion)
            json.member("try", object: example)
        }
    }

    static func line(type: String, _ members: (inout JSONWriter) -> Void) -> [UInt8] {
        line { json in
            json.member("type", type)
            members(&json)
        }
    }

    fileprivate mutating func members(of progress: CalibrationProgress) {
        switch progress {
        case .collecting(let coverage):
            member("state", "collecting")
            member("coverage", coverage, decimals: 2)
        case .done(let isLevel):
            member("state", "done")
            member("coverage", 1 as Int)
            member("fit", isLevel ? "level" : "tumbled")
        case .failed(let reason):
            member("state", "failed")
            member("reason", reason)
        }
    }
}
