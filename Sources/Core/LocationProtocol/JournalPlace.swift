/// The starts of the daemon that made a journal, oldest first.
///
/// A restored backup has its original's identity, and gives the sequences that were lost to new events. Where two lists
/// of runs part, the two journals do.
package struct JournalRuns: Sendable, Equatable, LosslessStringConvertible, Codable {
    package struct Run: Sendable, Equatable {
        let name: String
        /// The newest sequence when it began.
        let after: Int64
    }

    /// How many the daemon keeps, and how many a reader does.
    private static let mostSent = 16
    private static let mostRemembered = 1000

    private var runs: [Run] = []

    package init() {}

    /// Reads `NAME:AFTER NAME:AFTER …`.
    package init?(_ description: String) {
        for word in description.split(separator: " ") {
            let parts = word.split(separator: ":")
            guard parts.count == 2, let after = Int64(parts[1]), after >= 0 else { return nil }
            runs.append(Run(name: String(parts[0]), after: after))
        }
    }

    package init(from decoder: any Decoder) throws {
        let container = try decoder.singleValueContainer()
        guard let parsed = Self(try container.decode(String.self)) else {
            throw DecodingError.dataCorruptedError(in: container, debugDescription: "not a list of runs")
        }
        self = parsed
    }

    package func encode(to encoder: any Encoder) throws {
        var container = encoder.singleValueContainer()
        try container.encode(description)
    }

    package var description: String { runs.map { "\($0.name):\($0.after)" }.joined(separator: " ") }

    package mutating func begin(named name: String, after sequence: Int64) {
        runs = runs.suffix(Self.mostSent - 1) + [Run(name: name, after: sequence)]
    }

    /// The sequence up to which the journal of `later` is known to hold the same events as this one.
    fileprivate func agreement(with later: JournalRuns) -> Int64 {
        guard !runs.isEmpty else { return .max }
        guard let theirs = later.runs.lastIndex(where: runs.contains), let ours = runs.lastIndex(of: later.runs[theirs])
        else { return later.runs.first?.after ?? .max }
        return min(runs.dropFirst(ours + 1).first?.after ?? .max, later.runs.dropFirst(theirs + 1).first?.after ?? .max)
    }

    /// `later`, with the older runs that it has forgotten.
    fileprivate func continued(by later: JournalRuns) -> JournalRuns {
        var joined = JournalRuns()
        let start = later.runs.first?.after ?? 0
        joined.runs = (runs.filter { $0.after < start } + later.runs).suffix(Self.mostRemembered)
        return joined
    }
}

/// A sequence, and the journal that it belongs to as far as that is known.
package struct JournalPlace: Sendable, Equatable {
    package var sequence: Int64
    package var journal: String?
    package var runs = JournalRuns()

    package init(sequence: Int64, journal: String? = nil, runs: JournalRuns = JournalRuns()) {
        (self.sequence, self.journal, self.runs) = (sequence, journal, runs)
    }

    /// Where the daemon starts when it is asked for this place. From one past its end, it gives the whole journal.
    package func servedSequence(before end: JournalPlace) -> Int64 { sequence > end.sequence ? 0 : sequence }

    /// Where to go on in the journal that ends at `end`, so that no event is left out and none comes again.
    package func located(before end: JournalPlace) -> JournalPlace {
        guard journal == nil || journal == end.journal else {
            return JournalPlace(sequence: 0, journal: end.journal, runs: end.runs)
        }
        let agreed = min(sequence, runs.agreement(with: end.runs))
        // A place past the end, with no runs to explain it, is from another journal.
        return JournalPlace(
            sequence: agreed > end.sequence ? 0 : agreed, journal: end.journal, runs: runs.continued(by: end.runs))
    }
}
