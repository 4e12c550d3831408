/// What a client can subscribe to. An event's `type` is its topic's name.
package enum Topic: String, CaseIterable, Sendable {
    case location, heading, region, significantChange, visit, satellites, status

    /// What `subscribe` without a topic means.
    package static let usual: [Topic] = [.location, .heading, .region]

    var options: [String] {
        switch self {
        case .location: ["desiredAccuracy", "distanceFilter", "minimumInterval"]
        case .heading: ["headingFilter"]
        case .region: ["since", "identifiers"]
        case .significantChange, .visit: ["since"]
        case .satellites: []
        case .status: ["interval"]
        }
    }
}
