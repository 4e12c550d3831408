import LocationSupport

/// Turns the bytes of one receiver protocol into reports. It reads no clock and does no I/O.
///
/// Reports are appended to the caller's list, so that the caller can reuse its memory.
package protocol ReceiverDecoder {
    var counts: StreamCounts { get }
    /// Satellites are most of a stream, so they need be read only while a client wants them.
    var readsSatellites: Bool { get set }

    /// Takes the next bytes of the stream, which may be cut anywhere.
    @discardableResult
    mutating func consume(_ bytes: UnsafeBufferPointer<UInt8>, now: Now, to reports: inout [ReceiverReport])
        -> DecoderOutcome

    /// Reports the epoch that is still open. Call after `DecoderOutcome.silenceInSeconds` without bytes, and with
    /// `isFinal` when the stream ends.
    @discardableResult
    mutating func pause(isFinal: Bool, now: Now, to reports: inout [ReceiverReport]) -> DecoderOutcome
}

/// What one call to a decoder found, besides reports.
package struct DecoderOutcome: Sendable {
    /// The silence that ends an epoch. It is shorter than the period at 1 Hz, and longer than any pause in an epoch.
    package static let silenceInSeconds = 0.8

    /// Whether an intact message came, even one that gave no report.
    package var hadSentence: Bool
    /// Whether the decoder holds something that `pause` would report.
    package var awaitsSilence: Bool
    /// In a stream that carries several receivers: whether one was added or removed.
    package var changedDevices: Bool
    /// The indices in the list of reports at which the fixes start to come from another receiver.
    package var pathBreaks: [Int]

    package init(hadSentence: Bool, awaitsSilence: Bool, changedDevices: Bool = false, pathBreaks: [Int] = []) {
        self.hadSentence = hadSentence
        self.awaitsSilence = awaitsSilence
        self.changedDevices = changedDevices
        self.pathBreaks = pathBreaks
    }
}
