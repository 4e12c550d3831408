import LocationProtocol

/// What the kernel remembers of its scans, whoever asked for them.
package struct RadioCache {
    /// Seconds within which the entries of one scan lie. The kernel keeps older ones, from other places.
    package static let scanSpan = 10.0
    /// A scan is new for these seconds. After that the device may have gone on at these m/s.
    private static let freshTime = 2.0
    private static let walkingSpeed = 1.5

    package let scan: Scan
    /// In seconds.
    package let age: Double

    /// Just after a scan that took this many seconds. What it has not heard again is left out.
    package init(_ entries: [(hearing: Hearing, age: Double)], afterScanOf seconds: Double) {
        (scan, age) = (Scan(entries.filter { $0.age <= seconds }.map(\.hearing)), 0)
    }

    /// For scans whose end was not seen.
    package init(_ entries: [(hearing: Hearing, age: Double)]) {
        // The network that the machine has joined is heard all the time, so the newest entry dates no scan.
        let age = entries.map(\.age).sorted().dropFirst().first ?? 0
        (scan, self.age) = (Scan(entries.filter { $0.age <= age + Self.scanSpan }.map(\.hearing)), age)
    }

    /// Metres to add to the accuracy of a scan that is this old.
    package static func drift(after seconds: Double) -> Double { walkingSpeed * max(seconds - freshTime, 0) }
}

/// How often the radio scans. A scan costs power, and holds up the network for some seconds.
package struct ScanPace: Equatable {
    /// Seconds between scans: for the best accuracy, for less, and only to learn.
    private static let closeInterval = 8.0
    private static let looseInterval = 20.0
    private static let learningInterval = 60.0
    /// A position outlasts one lost scan, but never these seconds.
    private static let longestValidity = 50.0

    /// Nil while nobody wants a position.
    package let interval: Double?

    /// `isOutdone` says that another source is in use. That is enough unless we are to spare the receiver.
    package init(_ demand: ProviderDemand, isOutdone: Bool) {
        let wanted =
            demand.desiredAccuracy != nil ? Self.looseInterval : isOutdone ? Self.learningInterval : Self.closeInterval
        interval = demand.wanted ? wanted : nil
    }

    package var validity: Double { min(3 * (interval ?? Self.closeInterval), Self.longestValidity) }
}
