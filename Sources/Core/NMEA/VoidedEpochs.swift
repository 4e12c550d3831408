import LocationModel

/// The last few epochs that a receiver's own sentences called void.
///
/// gpsd 3.22 reports the stale position in a void GGA as a fix, and only the sentence itself shows that it is none.
package struct VoidedEpochs {
    private var recent: [(time: Int, coordinate: Coordinate?)] = []

    package init() {}

    /// `line` is one sentence whose checksum gpsd has verified.
    package mutating func note(_ line: [UInt8]) {
        guard line.first == UInt8(ascii: "$") else { return }
        line.dropFirst().prefix { $0 != UInt8(ascii: "*") }.withUnsafeBufferPointer { body in
            guard let sentence = Sentence(body, isChecked: true), [.rmc, .gga, .gll, .gns].contains(sentence.kind)
            else { return }
            let report = PositionReport(sentence)
            guard let time = report.time else { return }
            // The same time of day comes again tomorrow.
            recent.removeAll { abs(millisecondsApart($0.time, time)) > 60_000 }
            if report.isVoid { recent = recent.suffix(31) + [(time, report.position?.coordinate)] }
        }
    }

    /// Sentences do not name their receiver, so among several only the very same position tells.
    package func contains(_ location: Location, isOnlyReceiver: Bool) -> Bool {
        recent.contains { time, coordinate in
            guard abs(time - Int(location.timestamp.millisecondOfDay)) <= 4 else { return false }
            guard !isOnlyReceiver else { return true }
            guard let coordinate else { return false }
            return max(abs(coordinate.latitude - location.latitude), abs(coordinate.longitude - location.longitude))
                < 2e-9
        }
    }
}
