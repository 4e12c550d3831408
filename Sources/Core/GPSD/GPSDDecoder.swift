import LocationSupport
import Positioning

/// Turns what gpsd sends into reports. The stream has JSON lines and, between them, the receivers' own packets.
///
/// A packet does not name its device. So while gpsd has one device, the main connection carries its packets, and
/// while it has several, each is read on a connection of its own: a tap.
package struct GPSDDecoder: ReceiverDecoder {
    private static let longestLineInBytes = 65_536

    private let parser = GPSDParser()
    private var lines = LineBuffer()
    private var tapLines: [String: LineBuffer] = [:]
    private var session: GPSDSession
    package private(set) var counts = StreamCounts()
    package private(set) var health: GPSDHealth
    /// Whether the peer only repeats this daemon's own fixes. Nothing of it is then reported.
    package private(set) var isOwnBridge = false
    private let ownBridgeMark: String?

    /// With a `device`, gpsd's other devices are ignored.
    package init(device: String?, ownBridgeMark: String? = nil, opened: Uptime) {
        self.ownBridgeMark = ownBridgeMark
        session = GPSDSession(device: device)
        health = GPSDHealth(opened: opened)
    }

    /// The device whose fixes are reported.
    package var followed: String? { session.followed }
    /// Whether the main connection should carry packets.
    package var wantsPackets: Bool { session.devices.wantsPackets }
    /// The devices that should have a tap.
    package var wantedTaps: Set<String> { session.devices.wantedTaps }

    package var readsSatellites: Bool {
        get { session.readsSatellites }
        set { session.readsSatellites = newValue }
    }

    @discardableResult
    package mutating func consume(_ bytes: UnsafeBufferPointer<UInt8>, now: Now, to reports: inout [ReceiverReport])
        -> DecoderOutcome
    {
        let (sentences, devices) = (counts.sentences, session.devices)
        lines.append(bytes)
        while let line = lines.next() { read(line, tap: nil, now: now, to: &reports) }
        counts.discardedBytes &+= Self.dropOverlong(&lines)
        let changedDevices = session.devices != devices
        if changedDevices { health.note(hasDevice: session.devices.hasWanted, at: now.uptime) }
        return outcome(hadSentence: counts.sentences != sentences, changedDevices: changedDevices)
    }

    /// The outcome has `changedDevices` when the tap starts to work. The main connection must then be sent a WATCH.
    @discardableResult
    package mutating func consume(
        _ bytes: UnsafeBufferPointer<UInt8>, tap: String, now: Now, to reports: inout [ReceiverReport]
    ) -> DecoderOutcome {
        let (sentences, wasTapped) = (counts.sentences, session.devices.tapped.contains(tap))
        var lines = tapLines.removeValue(forKey: tap) ?? LineBuffer()
        lines.append(bytes)
        // The tap's packets wait until the main connection has brought those before them.
        while !session.devices.tapped.contains(tap) || session.devices.onMainConnection != tap, let line = lines.next()
        {
            read(line, tap: tap, now: now, to: &reports)
        }
        counts.discardedBytes &+= Self.dropOverlong(&lines)
        tapLines[tap] = lines
        return outcome(
            hadSentence: counts.sentences != sentences,
            changedDevices: session.devices.tapped.contains(tap) != wasTapped)
    }

    /// The device's reports count on the main connection again.
    package mutating func close(tap: String) {
        tapLines[tap] = nil
        session.devices.tapped.remove(tap)
    }

    @discardableResult
    package mutating func pause(isFinal: Bool, now: Now, to reports: inout [ReceiverReport]) -> DecoderOutcome {
        session.pause(isFinal: isFinal, now: now, to: &reports)
        return outcome(hadSentence: false, changedDevices: false)
    }

    private mutating func read(_ line: [UInt8], tap: String?, now: Now, to reports: inout [ReceiverReport]) {
        if let ownBridgeMark, line.starts(with: #"{"class":"VERSION""#.utf8),
            line.firstRange(of: ownBridgeMark.utf8) != nil
        {
            isOwnBridge = true
        }
        guard !isOwnBridge else { return }
        let device = tap.map { session.devices.tapped.contains($0) ? $0 : nil } ?? session.devices.onMainConnection
        if line.first != UInt8(ascii: "{"), session.devices.hasWanted {
            guard let device else { return }
            // A compass or an AIS receiver must not hide that the followed receiver is silent.
            health.noteLine(isReport: device == session.followed ?? device, at: now.uptime)
            return session.add(packet: line, from: device, now: now, to: &reports)
        }
        let kind = GPSDParser.Kind(of: line)
        let reporter = tap != nil || session.devices.only != nil ? device : nil
        if kind?.isOfEpoch == true, session.needsNoEpochs(of: reporter, at: now.uptime) {
            counts.sentences &+= 1
            return health.noteLine(isReport: true, at: now.uptime)
        }
        guard let kind, let (message, path) = parser.parse(line, as: kind) else {
            counts.corruptSentences &+= 1
            return
        }
        counts.sentences &+= 1
        health.noteLine(isReport: message.isReport, at: now.uptime)
        if case .watch = message { noteWatch(of: path, on: tap) }
        // Only the main connection tells of devices, and only a device's tap, once that works, gives its reports.
        let isMeant =
            tap == nil
            ? !(message.isReport && session.devices.tapped.contains(path)) : message.isReport && path == device
        if isMeant { session.add(message, from: path, now: now, to: &reports) }
    }

    private mutating func noteWatch(of path: String, on tap: String?) {
        if tap == nil { session.devices.changingOver = nil }
        guard path == tap else { return }
        if path == session.devices.onMainConnection { session.devices.changingOver = path }
        session.devices.tapped.insert(path)
    }

    /// Returns how many bytes were dropped.
    private static func dropOverlong(_ lines: inout LineBuffer) -> Int {
        guard lines.count > longestLineInBytes else { return 0 }
        defer { lines = LineBuffer() }
        return lines.count
    }

    private mutating func outcome(hadSentence: Bool, changedDevices: Bool) -> DecoderOutcome {
        defer { session.pathBreaks = [] }
        return DecoderOutcome(
            hadSentence: hadSentence, awaitsSilence: session.awaitsSilence, changedDevices: changedDevices,
            pathBreaks: session.pathBreaks)
    }
}
