import LocationSupport
import NMEA
import Positioning

/// Turns what gpsd sends into reports. The stream has JSON lines and, between them, the receivers' raw sentences.
package struct GPSDDecoder: ReceiverDecoder {
    private static let longestLineInBytes = 65_536

    private let parser = GPSDParser()
    private var lines = LineBuffer()
    private var session: GPSDSession
    package private(set) var counts = StreamCounts()
    package private(set) var health: GPSDHealth

    /// With a `device`, gpsd's other devices are ignored.
    package init(device: String?, opened: Uptime) {
        session = GPSDSession(device: device)
        health = GPSDHealth(opened: opened)
    }

    /// The device whose fixes are reported.
    package var followed: String? { session.followed }

    /// Whether one of the devices is another gpsd. Its raw output is JSON too, and would corrupt the stream's lines.
    package var relaysGPSD: Bool { session.devices?.contains { $0.hasPrefix("gpsd://") } == true }

    @discardableResult
    package mutating func consume(_ bytes: UnsafeBufferPointer<UInt8>, now: Now, to reports: inout [ReceiverReport])
        -> DecoderOutcome
    {
        let (sentences, devices) = (counts.sentences, session.devices)
        lines.append(bytes)
        while let line = lines.next() { read(line, now: now, to: &reports) }
        if lines.count > Self.longestLineInBytes {
            counts.discardedBytes &+= lines.count
            lines = LineBuffer()
        }
        let changedDevices = session.devices != devices
        if changedDevices { health.note(hasDevice: session.hasDevice, at: now.uptime) }
        return outcome(hadSentence: counts.sentences != sentences, changedDevices: changedDevices)
    }

    @discardableResult
    package mutating func pause(isFinal: Bool, now: Now, to reports: inout [ReceiverReport]) -> DecoderOutcome {
        session.pause(now: now.uptime, to: &reports)
        return outcome(hadSentence: false, changedDevices: false)
    }

    private mutating func read(_ line: [UInt8], now: Now, to reports: inout [ReceiverReport]) {
        if session.hasDevice, line.first != UInt8(ascii: "{") { return session.voided.note(line) }
        guard let (message, path) = parser.parse(line) else {
            counts.corruptSentences &+= 1
            return
        }
        counts.sentences &+= 1
        switch message {
        case .fix, .sky, .estimate, .heading: health.noteLine(isReport: true, at: now.uptime)
        case .device, .devices, .other: health.noteLine(isReport: false, at: now.uptime)
        }
        session.add(message, from: path, now: now, to: &reports)
    }

    private mutating func outcome(hadSentence: Bool, changedDevices: Bool) -> DecoderOutcome {
        defer { session.pathBreaks = [] }
        return DecoderOutcome(
            hadSentence: hadSentence, awaitsSilence: session.awaitsSilence, changedDevices: changedDevices,
            pathBreaks: session.pathBreaks)
    }
}
