import CommandOptions
import LocationClient

/// Where the anchor lies, seen from the boat.
struct AnchorOffset {
    static let options = [
        OptionSpec("distance", value: "LENGTH", help: "how far from here the anchor lies"),
        OptionSpec("bearing", value: "DEGREES", help: "in which direction, from true north (default: the heading)"),
    ]

    /// A compass answers within a second, but true north needs a fix too.
    private static let headingTimeout = Duration.seconds(8)

    let distance: Double
    private let givenBearing: Double?

    /// Nil if the anchor lies here.
    init?(_ options: ParsedOptions) throws(UsageError) {
        givenBearing = try options.amount("bearing", of: "degrees", in: 0...360)
        guard let distance = try options.length("distance") else {
            guard givenBearing == nil else { throw UsageError(message: "--bearing needs --distance too") }
            return nil
        }
        self.distance = distance
    }

    /// The course will not do: a boat that falls back on its rode moves away from the anchor.
    func bearing(from daemon: LocationManager) async throws -> Double {
        if let givenBearing { return givenBearing }
        let heading = try await withThrowingTaskGroup(of: Heading?.self) { group in
            group.addTask {
                for try await update in daemon.headingUpdates(headingFilter: 0) {
                    if let error = update.notice?.connectionError { throw error }
                    if let heading = update.value, heading.source != .course, heading.trueHeading != nil {
                        return heading
                    }
                }
                return nil
            }
            group.addTask {
                try await Task.sleep(for: Self.headingTimeout)
                return nil
            }
            defer { group.cancelAll() }
            return try await group.next() ?? nil
        }
        guard let degrees = heading?.trueHeading else {
            throw LocationError(.headingFailure, "no compass gives a true heading; add --bearing DEGREES")
        }
        let caution = heading?.calibrated == false ? "; the compass is not calibrated, so check that" : ""
        Output.warn("taking the heading, \(degrees.directionText), for the bearing\(caution)")
        return degrees
    }
}
