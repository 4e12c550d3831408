import LocationModel
import LocationSupport
import Positioning
import UBX

/// One device behind gpsd. Its NMEA and UBX are decoded as on a port, since gpsd's reading of them loses much.
/// gpsd's own reports count only for what the packets do not give, as with another binary protocol.
struct GPSDReceiver {
    /// gpsd reports an epoch within this many seconds of the packet with its position.
    private static let reportDelayInSeconds = 1.5
    /// The first bytes of UBX and of RTCM 3, which u-blox receivers also send.
    private static let ownProtocols: [UInt8?] = [0xB5, 0xD3]

    var packets = MixedDecoder(isLive: true)
    var driver: String? { didSet { epochs.driver = driver } }
    private var epochs = GPSDEpochs()
    /// Until then, positions are taken from the packets.
    private var decodedUntil: Uptime?
    /// Whether every packet since the last position was a sentence. gpsd then has no later position either.
    private var hasOnlyText = false
    /// What the packets have given since the last one of another protocol.
    private var (hasOwnHeading, hasOwnSky, hasUBX) = (false, false, false)
    /// NAV-SOL has no height above the sea. gpsd has a model of the geoid, so its reports show the difference.
    private var lacksAltitude = false
    private var geoidSeparation: Double?
    private var cadence = FixCadence(isLive: true)
    private var usableUntil: Uptime?

    var sendsJSON: Bool { driver == "JSON slave driver" }
    var awaitsSilence: Bool { epochs.awaitsSilence || packets.awaitsSilence }

    /// Whether gpsd's TPV, SKY and GST would add nothing.
    func needsNoEpochs(at now: Uptime) -> Bool { isDecoded(at: now) && !lacksAltitude }

    /// `line` is a sentence, or a binary packet in hexadecimal. Returns the indices of the reports that start a path.
    mutating func add(packet line: [UInt8], now: Now, to reports: inout [ReceiverReport]) -> [Int] {
        let (binary, positions, first) = (Self.bytes(fromHexadecimal: line), packets.positionMessages, reports.count)
        let hadUBX = hasUBX
        if let binary, !Self.ownProtocols.contains(binary.first) {
            if !isDecoded(at: now.uptime) { (hasOwnHeading, hasOwnSky, hasUBX) = (false, false, false) }
        } else if binary?.first == Self.ownProtocols[0] {
            hasUBX = true
        }
        let outcome = (binary ?? line + [UInt8(ascii: "\n")]).withUnsafeBufferPointer {
            packets.consume($0, now: now, to: &reports)
        }
        let hasPosition = packets.positionMessages != positions
        if hasPosition, !isDecoded(at: now.uptime) { forgetEpochs() }
        hasOnlyText = binary == nil && (hasPosition || hasOnlyText)
        // A receiver that starts to send UBX gets the time for its first position.
        if hasPosition || hasOnlyText || (hasUBX && !hadUBX) {
            decodedUntil = now.uptime + Self.reportDelayInSeconds
        }
        review(&reports, from: first)
        return outcome.pathBreaks
    }

    mutating func add(_ message: GPSDMessage, now: Now, to reports: inout [ReceiverReport]) {
        switch message {
        // Of a u-blox receiver, gpsd also reports the headings that are flagged as none.
        case .heading: if hasOwnHeading || hasUBX { return }
        case .fix(let fix) where isDecoded(at: now.uptime):
            if let above = fix.ellipsoidalAltitude, let altitude = fix.altitude { geoidSeparation = above - altitude }
            return
        case .sky(let dilution, _, let used) where hasOwnSky && !isDecoded(at: now.uptime):
            return epochs.add(.sky(dilution, satellites: [], used: used), now: now, to: &reports)
        default: if isDecoded(at: now.uptime) { return }
        }
        epochs.add(message, now: now, to: &reports)
    }

    mutating func pause(isFinal: Bool, now: Now, to reports: inout [ReceiverReport]) -> [Int] {
        let first = reports.count
        let outcome = packets.pause(isFinal: isFinal, now: now, to: &reports)
        review(&reports, from: first)
        epochs.pause(to: &reports)
        return outcome.pathBreaks
    }

    func grade(at now: Uptime) -> FixGrade {
        usableUntil.map { now < $0 } == true ? .usable : cadence.isTracking(at: now) ? .poor : .void
    }

    /// For each of its reports, from either reading.
    mutating func note(_ report: ReceiverReport, at now: Uptime) {
        switch report {
        case .fix(let location):
            cadence.note(location.timestamp, at: now)
            if FixGrade(location) == .usable { usableUntil = cadence.lostAt }
        case .noFix(let time, _): cadence.noteEpoch(time, at: now)
        case .stray(let cause): if cause != .frozen { cadence.noteStray(at: now) }
        case .dispute, .heading, .satellites: break
        }
    }

    private func isDecoded(at now: Uptime) -> Bool { decodedUntil.map { now < $0 } ?? false }

    private mutating func forgetEpochs() {
        epochs = GPSDEpochs()
        epochs.driver = driver
    }

    /// Notes what the packets have given, and completes their fixes.
    private mutating func review(_ reports: inout [ReceiverReport], from first: Int) {
        for index in first..<reports.count {
            switch reports[index] {
            case .heading: hasOwnHeading = true
            case .satellites: hasOwnSky = true
            case .fix(var location):
                lacksAltitude = location.altitude == nil && location.ellipsoidalAltitude != nil
                guard lacksAltitude, let geoidSeparation else { continue }
                location.altitude = location.ellipsoidalAltitude.map { $0 - geoidSeparation }
                reports[index] = .fix(location)
            case .noFix, .stray, .dispute: break
            }
        }
    }

    private static func bytes(fromHexadecimal line: [UInt8]) -> [UInt8]? {
        guard line.count.isMultiple(of: 2), line.first?.hexDigit != nil else { return nil }
        var bytes = [UInt8](repeating: 0, count: line.count / 2)
        for index in bytes.indices {
            guard let high = line[2 * index].hexDigit, let low = line[2 * index + 1].hexDigit else { return nil }
            bytes[index] = high << 4 | low
        }
        return bytes
    }
}
