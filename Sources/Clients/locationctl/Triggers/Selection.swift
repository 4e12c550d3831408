import CommandOptions
import LocationClient
import LocationProtocol
import LocationSupport

/// Which events `on` acts on.
struct Selection {
    private enum Kind: String, CaseIterable {
        case enter, exit, dwell, significantChange, visit, blind, resumed, alarm, raised, acknowledged, cleared

        /// Nil for those that wait in no queue.
        var topic: Topic? {
            switch self {
            case .enter, .exit, .dwell: .region
            case .significantChange: .significantChange
            case .visit: .visit
            case .alarm, .raised, .acknowledged, .cleared: .alarm
            case .blind, .resumed: nil
            }
        }
    }

    static let names = Kind.allCases.map(\.rawValue).joined(separator: ", ")

    let regions: [String]
    private let kinds: [Kind]

    init(events: [String], regions: [String]) throws(UsageError) {
        self.regions = regions
        let named = try events.map { name throws(UsageError) in
            guard let kind = Kind(rawValue: name) else {
                throw UsageError(message: "unknown event \(name.quoted); the events are \(Self.names)")
            }
            return kind
        }
        kinds = named.isEmpty ? [.enter, .exit, .dwell] : named
    }

    var wantsBlindness: Bool { kinds.contains(.blind) }
    var wantsResumption: Bool { kinds.contains(.resumed) }

    var topics: [Topic] { kinds.compactMap(\.topic).withoutRepeats }

    func matches(_ event: Occurrence) -> Bool {
        kinds.contains { $0.topic?.rawValue == event.type && [event.type, event.event].contains($0.rawValue) }
            && event.identifier.map(includes) ?? true
    }

    func includes(region: String?) -> Bool { regions.isEmpty || regions.contains(region ?? "") }
}
