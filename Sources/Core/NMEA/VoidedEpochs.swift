import LocationModel

/// The last few epochs that a receiver's own sentences called void.
///
/// gpsd 3.22 reports the stale position in a void GGA as a fix, and only the sentence itself shows that it is none.
package struct VoidedEpochs {
    /// Entries expire, because the same time of day comes again the next day.
    private static let lifetimeInMilliseconds = 60_000
    private static let mostEpochs = 32
    private static let timeToleranceInMilliseconds = 4
    /// gpsd rounds coordinates to nine decimals.
    private static let positionToleranceInDegrees = 2e-9

    private var recent: [(time: Int, coordinate: Coordinate?)] = []

    package init() {}

    /// `line` is one sentence whose checksum gpsd has verified.
    package mutating func note(_ line: [UInt8]) {
        guard line.first == UInt8(ascii: "$") else { return }
        line.dropFirst().prefix { $0 != UInt8(ascii: "*") }.withUnsafeBufferPointer { body in
            guard let sentence = Sentence(body, isChecked: true), sentence.kind.hasPosition
            else { return }
            let report = PositionReport(sentence)
            guard let time = report.time else { return }
            recent.removeAll { abs(millisecondsApart($0.time, time)) > Self.lifetimeInMilliseconds }
            if report.isVoid { recent = recent.suffix(Self.mostEpochs - 1) + [(time, report.position?.coordinate)] }
        }
    }

    /// Sentences do not name their receiver, so with several receivers the position must match as well as the time.
    package func contains(_ location: Location, isOnlyReceiver: Bool) -> Bool {
        recent.contains { time, coordinate in
            guard abs(time - Int(location.timestamp.millisecondOfDay)) <= Self.timeToleranceInMilliseconds else {
                return false
            }
            guard !isOnlyReceiver else { return true }
            guard let coordinate else { return false }
            return max(abs(coordinate.latitude - location.latitude), abs(coordinate.longitude - location.longitude))
                < Self.positionToleranceInDegrees
        }
    }
}
