import CommandOptions
import LocationClient
import LocationProtocol
import LocationSupport

/// Which events `on` acts on.
struct Selection {
    private enum Kind: String, CaseIterable { case enter, exit, dwell, significantChange, visit, blind }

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

    var topics: [Topic] { kinds.filter { $0 != .blind }.map { Topic(rawValue: $0.rawValue) ?? .region }.withoutRepeats }

    func matches(_ event: Occurrence) -> Bool {
        guard event.type == "region" else { return kinds.contains { $0.rawValue == event.type } }
        return kinds.contains { $0.rawValue == event.event } && includes(region: event.identifier)
    }

    func includes(region: String?) -> Bool { regions.isEmpty || regions.contains(region ?? "") }
}
