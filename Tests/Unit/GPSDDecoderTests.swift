import GPSD
import LocationModel
import LocationSupport
import Positioning
import Testing

private let version = #"{"class":"VERSION","release":"3.22"}"#

private func devices(_ paths: String...) -> String {
    #"{"class":"DEVICES","devices":[\#(paths.map { #"{"path":"\#($0)"}"# }.joined(separator: ","))]}"#
}

private func tpv(_ device: String = "a", at seconds: Double, latitude: Int = 1) -> String {
    #"{"class":"TPV","device":"\#(device)","mode":3,"time":"\#(noon + seconds)","lat":\#(latitude).0,"lon":2.0}"#
}

/// A decoder whose connection opened at second 0, and all that it has given.
private struct Feed {
    private(set) var decoder: GPSDDecoder
    private(set) var reports: [ReceiverReport] = []
    private(set) var pathBreaks: [Int] = []

    init(device: String? = nil) { decoder = GPSDDecoder(device: device, opened: at(0).uptime) }

    @discardableResult
    mutating func read(_ lines: [String], at seconds: Double = 0) -> DecoderOutcome {
        read(bytes: Array(lines.map { $0 + "\r\n" }.joined().utf8), at: seconds)
    }

    @discardableResult
    mutating func read(bytes: [UInt8], at seconds: Double = 0) -> DecoderOutcome {
        let outcome = bytes.withUnsafeBufferPointer { decoder.consume($0, now: at(seconds), to: &reports) }
        pathBreaks += outcome.pathBreaks
        return outcome
    }

    mutating func pause(at seconds: Double = 0) {
        pathBreaks += decoder.pause(isFinal: false, now: at(seconds), to: &reports).pathBreaks
    }
}

@Suite struct GPSDDecoderTests {
    @Test(arguments: [1, 7, 4096])
    func eachEpochGivesOneFixHoweverItIsCut(readSize: Int) {
        let bytes = Array(
            ([version, devices("a")] + (0..<5).map { tpv(at: Double($0), latitude: 10 + $0) }).map { $0 + "\r\n" }
                .joined().utf8)
        var feed = Feed()
        for start in stride(from: 0, to: bytes.count, by: readSize) {
            feed.read(bytes: Array(bytes[start...].prefix(readSize)))
        }
        #expect(feed.reports.fixes.map(\.latitude) == [10, 11, 12, 13, 14])
        #expect(feed.reports.fixes.map(\.timestamp) == (0..<5).map { noon + Double($0) })
        #expect(feed.decoder.counts.sentences == 7)
    }

    @Test func anEpochThatMayNotBeWholeIsReportedAfterSilence() {
        var feed = Feed()
        #expect(!feed.read([devices("a")]).awaitsSilence)
        #expect(feed.read([tpv(at: 0)]).awaitsSilence)
        #expect(feed.reports.isEmpty)
        feed.pause()
        #expect(feed.reports.fixes.map(\.timestamp) == [noon])
    }

    @Test func epochsAt100HzStayApartOnceTheRateIsKnown() {
        var feed = Feed()
        feed.read((0..<8).map { tpv(at: Double($0) / 100) })
        feed.pause()
        #expect(
            feed.reports.fixes.map { $0.timestamp.milliseconds - noon.milliseconds } == [0, 20, 30, 40, 50, 60, 70])
    }

    @Test(
        arguments: [
            ([version], 1, 0), ([#"{"class":"TPV","mode":3"#], 0, 1), (["$GPGGA,"], 0, 1),
            ([devices(), "$GPGGA,"], 1, 1), ([devices("a"), "$GPGGA,"], 1, 0),
        ] as [([String], Int, Int)])
    func aLineThatIsNotJSONIsCorruptUnlessADeviceMayHaveSentIt(lines: [String], sentences: Int, corrupt: Int) {
        var feed = Feed()
        #expect(feed.read(lines).hadSentence == (sentences > 0))
        #expect(feed.decoder.counts.sentences == sentences)
        #expect(feed.decoder.counts.corruptSentences == corrupt)
    }

    @Test(arguments: [(65_536, 0), (65_537, 65_537)])
    func aLineOver64KiBIsDiscarded(length: Int, discarded: Int) {
        var feed = Feed()
        feed.read(bytes: Array(repeating: UInt8(ascii: "x"), count: length))
        #expect(feed.decoder.counts.discardedBytes == discarded)
    }

    @Test(arguments: [("120000.00", 0, false), ("120000.00", 1, true), ("120001.00", 0, true)])
    func aVoidRawSentenceOverrulesTheFixOfItsEpoch(time: String, quality: Int, isFix: Bool) {
        var feed = Feed()
        feed.read([
            devices("a"), sentence("GPGGA,\(time),0100.0,N,00200.0,E,\(quality),00,,,M,,M,,", end: ""), tpv(at: 0),
        ])
        feed.pause()
        #expect(feed.reports.count == 1)
        #expect(feed.reports.fixes.count == (isFix ? 1 : 0))
    }

    @Test(arguments: [(nil, [1]), ("b", [2]), ("c", [])] as [(String?, [Double])])
    func aNamedDeviceIsTheOnlyOneHeard(device: String?, latitudes: [Double]) {
        var feed = Feed(device: device)
        feed.read([devices("a", "b"), tpv("a", at: 0, latitude: 1), tpv("b", at: 0, latitude: 2)])
        feed.pause()
        #expect(feed.reports.fixes.map(\.latitude) == latitudes)
        #expect(feed.decoder.health.hasDevice == !latitudes.isEmpty)
    }

    @Test(arguments: [(2.24, "a", [0]), (2.25, "b", [0, 1])])
    func anotherReceiverIsFollowedOnceTheFirstHasLostItsFix(seconds: Double, followed: String, pathBreaks: [Int]) {
        var feed = Feed()
        for (device, seconds) in [("a", 0), ("b", seconds)] {
            feed.read([tpv(device, at: seconds)], at: seconds)
            feed.pause(at: seconds)
        }
        #expect(feed.decoder.followed == followed)
        #expect(feed.pathBreaks == pathBreaks)
    }

    /// A letter for each second of the first device: a fix, a reckoned one, or one at 0°, 0°.
    @Test(arguments: [("FFFFFRFFRFF", "a"), ("FFFFFRRR", "b"), ("FFFFF0FF", "a"), ("FFFFF000", "b"), ("000", "b")])
    func aDeviceWithoutUsableFixesYields(seconds: String, followed: String) {
        var feed = Feed()
        for (second, letter) in zip((0...).lazy.map(Double.init), seconds) {
            let place = letter == "0" ? #""lat":0.0,"lon":0.0"# : #""lat":1.0,"lon":2.0"#
            let first = tpv(at: second).replacing(
                #""lat":1.0,"lon":2.0"#, with: place + (letter == "R" ? #","status":5"# : ""))
            feed.read([first, tpv("b", at: second)], at: second)
        }
        #expect(feed.decoder.followed == followed)
        #expect(feed.reports.fixes.allSatisfy { $0.latitude == 1 })
    }

    @Test func aChangeOfReceiverWithinOneReadBreaksThePathBetweenTheirFixes() {
        var feed = Feed()
        let removal = #"{"class":"DEVICE","path":"a","activated":0}"#
        feed.read([
            tpv("a", at: 0), tpv("a", at: 1), removal, tpv("b", at: 2, latitude: 2), tpv("b", at: 3, latitude: 2),
        ])
        #expect(feed.reports.fixes.map(\.latitude) == [1, 2])
        #expect(feed.pathBreaks == [0, 1])
    }

    @Test(arguments: [(devices("a"), false, false), (devices(), true, false), (devices("a", "gpsd://b"), true, true)])
    func aChangeOfDevicesIsNoticed(line: String, isChange: Bool, relaysGPSD: Bool) {
        var feed = Feed()
        feed.read([devices("a")])
        #expect(feed.read([line]).changedDevices == isChange)
        #expect(feed.decoder.relaysGPSD == relaysGPSD)
    }

    /// The lines come one each second, from second 1.
    @Test(
        arguments: [
            ([], 2.9, .undecided), ([], 3, .notGPSD), ([version], 3, .notGPSD), ([devices()], 1, .noDevice),
            ([devices("a")], 3.9, .fine), ([devices("a")], 4, .silent),
            ([devices("a"), devices("a", "b")], 4, .silent),
            ([devices("a"), tpv(at: 2)], 4.9, .fine), ([devices("a"), tpv(at: 2)], 5, .silent),
            ([devices(), devices("a")], 4.9, .fine), ([devices("a"), devices()], 2, .noDevice),
        ] as [([String], Double, GPSDHealth.Verdict)])
    func theVerdictTurnsBadThreeSecondsAfterTheLastReport(
        lines: [String], seconds: Double, expected: GPSDHealth.Verdict
    ) {
        var feed = Feed()
        for (second, line) in zip(1..., lines) { feed.read([line], at: Double(second)) }
        #expect(feed.decoder.health.verdict(at: at(seconds).uptime) == expected)
    }

    @Test(arguments: [
        (2.9, false, false, 4.0), (3, true, false, 4), (4, true, false, 7), (15.5, true, false, 18.5),
        (16, true, true, 19),
    ])
    func aQuietPeerIsProbedAndThenGivenUp(seconds: Double, needsProbe: Bool, isDead: Bool, nextCheck: Double) {
        var feed = Feed()
        feed.read([devices("a")], at: 1)
        let (health, now) = (feed.decoder.health, at(seconds).uptime)
        #expect(health.needsProbe(at: now) == needsProbe)
        #expect(health.isDead(at: now) == isDead)
        #expect(health.nextCheck(after: now).seconds == nextCheck)
    }
}
