import LocationModel

/// The OsmAnd protocol, as Traccar reads it: one report is the parameters of one request.
package struct OsmAnd {
    package enum Verdict: Equatable, Sendable { case accepted, refusedForGood, tryAgain }
    package typealias Parameters = [(name: String, value: String)]

    private let device: String
    private var lastFix: Location?

    package init(device: String) { self.device = device }

    /// The statuses that are tried again tell of the server, the address or the password, and not of one message.
    package static func verdict(on status: Int) -> Verdict {
        if (200..<300).contains(status) { return .accepted }
        return (400..<500).contains(status) && ![401, 403, 404, 405, 407, 408, 425, 429].contains(status)
            ? .refusedForGood : .tryAgain
    }

    /// Nil for what the protocol cannot say. An alarm goes with the last position, since it has none of its own.
    package mutating func parameters(for report: Report) -> Parameters? {
        switch report {
        case .position(let fix):
            return parameters(at: fix, [])
        case .event(let event) where event.isCrossing:
            return parameters(at: event.location, [("event", event.event), ("region", event.identifier)])
        case .event(let event) where event.type == "alarm" && event.event == "raised":
            let kind = event.cause == .outside ? "geofenceExit" : event.cause == .inside ? "geofenceEnter" : "fault"
            return parameters(at: lastFix, [("alarm", kind), ("region", event.identifier)])
        case .event, .snapshot:
            return nil
        }
    }

    private mutating func parameters(at fix: Location?, _ more: [(String, String?)]) -> Parameters {
        lastFix = fix ?? lastFix
        let all: [(String, String?)] = [
            ("id", device), ("lat", fix?.latitude.written(decimals: 8)), ("lon", fix?.longitude.written(decimals: 8)),
            ("timestamp", fix.map { Self.written($0.timestamp) }), ("speed", fix?.speed?.knots.written(decimals: 2)),
            ("bearing", fix?.course?.roundedDirection.written(decimals: 1)),
            ("altitude", fix?.altitude?.written(decimals: 2)),
            ("accuracy", fix?.horizontalAccuracy?.written(decimals: 2)),
        ]
        return (all + more).compactMap { name, value in value.map { (name, $0) } }
    }

    /// Traccar takes a number that is too large for 32 bits as milliseconds.
    private static func written(_ time: Timestamp) -> String {
        String(time.unixSeconds < Int32.max ? time.unixSeconds : time.milliseconds)
    }
}
