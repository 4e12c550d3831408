import LocationModel
import LocationSupport
import NMEA
import Positioning

/// Finds new fixes in ModemManager's NMEA, which is the last sentence of each type, in any order and of any age.
package struct ModemSentences {
    private static let longestInBytes = 16_384

    private var newest: Timestamp?

    package init() {}

    /// The first epoch is never a fix, since it may have been kept from long ago.
    package mutating func newFix(in text: String, now: Now) -> Location? {
        var (decoder, reports) = (NMEADecoder(isLive: true), [ReceiverReport]())
        // In order of time, since the decoder would take a step back for another receiver. The untimed come last.
        let lines = String(decoding: text.utf8.prefix(Self.longestInBytes), as: UTF8.self).split(
            whereSeparator: \.isNewline)
        let ordered = lines.map { (time: Self.time(of: $0), line: $0) }.sorted {
            $0.time ?? .infinity < $1.time ?? .infinity
        }
        let bytes = Array(ordered.map { $0.line + "\r\n" }.joined().utf8)
        _ = bytes.withUnsafeBufferPointer { decoder.consume($0, now: now, to: &reports) }
        decoder.pause(isFinal: true, now: now, to: &reports)
        guard let time = reports.compactMap(\.time).max(), time != newest else { return nil }
        defer { newest = time }
        guard newest != nil, case .fix(var location)? = reports.last(where: { $0.time == time }) else { return nil }
        location.timestamp = time.correctingWeekRollover(systemTime: now.wall)
        location.horizontalAccuracy = location.assumedAccuracy
        return location
    }

    private static func time(of sentence: Substring) -> Double? {
        let fields = sentence.split(separator: ",", omittingEmptySubsequences: false)
        let column = ["RMC": 1, "GGA": 1, "GNS": 1, "GST": 1, "ZDA": 1, "GLL": 5][String(fields[0].suffix(3))]
        return column.flatMap { fields.dropFirst($0).first }.flatMap { Double($0) }.flatMap { $0.isFinite ? $0 : nil }
    }
}
