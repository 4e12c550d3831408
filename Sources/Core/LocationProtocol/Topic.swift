/// What a client can subscribe to. An event's `type` is its topic's name.
package enum Topic: String, CaseIterable, Sendable {
    case location, heading, region, significantChange, visit, satellites, status, alarm, proximity

    /// What `subscribe` without a topic means.
    package static let usual: [Topic] = [.location, .heading, .region]

    /// Those that take `since`.
    package static let journaled: [Topic] = [.region, .significantChange, .visit, .alarm]

    var options: [String] {
        switch self {
        case .location: ["desiredAccuracy", "distanceFilter", "minimumInterval", "passive"]
        case .heading: ["headingFilter"]
        case .region: ["since", "identifiers"]
        case .significantChange, .visit, .alarm: ["since"]
        case .proximity: ["identifier"]
        case .satellites: []
        case .status: ["interval"]
        }
    }
}
