import GPSD
import LocationModel
import LocationSupport
import Positioning
import Testing

private let version = #"{"class":"VERSION","release":"3.22"}"#

private func devices(_ paths: String...) -> String {
    #"{"class":"DEVICES","devices":[\#(paths.map { #"{"path":"\#($0)"}"# }.joined(separator: ","))]}"#
}

private func tpv(_ device: String = "a", at seconds: Double, latitude: Int = 1, _ extra: String = "") -> String {
    #"{"class":"TPV","device":"\#(device)","mode":3,"time":"\#(noon + seconds)","lat":\#(latitude).0,"lon":2.0\#(extra)}"#
}

private func gga(at second: Int, latitude: Int) -> String {
    sentence("GPGGA,12000\(second).00,0\(latitude)00.0,N,00200.0,E,1,08,1.0,,M,,M,,", end: "")
}

private func hexadecimal(_ bytes: [UInt8]) -> String {
    bytes.map { String(Int($0) + 256, radix: 16).dropFirst() }.joined()
}

/// A decoder whose connection opened at second 0, and all that it has given.
private struct Feed {
    var decoder: GPSDDecoder
    private(set) var reports: [ReceiverReport] = []
    private(set) var pathBreaks: [Int] = []

    init(device: String? = nil) {
        decoder = GPSDDecoder(device: device, opened: at(0).uptime)
        decoder.readsSatellites = true
    }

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

    mutating func read(_ lines: [String], tap: String, at seconds: Double = 0) {
        _ = Array(lines.map { $0 + "\r\n" }.joined().utf8).withUnsafeBufferPointer {
            decoder.consume($0, tap: tap, now: at(seconds), to: &reports)
        }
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

    @Test(arguments: [
        #"{"class":"TPV","mode":3,"lat":1,"lon":2} {"class":"TPV"}"#, #"{"class":"TPV","mode":3,"lat":1,"lon":2"#,
        #"{"class":"DEVICES","devices":[{"path":"#, #"{"class":"TPV","mode":3,"lat":1,"alt":null,"lon":2}"#,
        #"{"class":"ATT","device":"a",,"time":"2026-03-14T12:00:00.000Z""heading":1.1}"#,
    ])
    func linesThatWouldHangOrMisleadLibgpsNeverReachIt(line: String) {
        var feed = Feed()
        feed.read([line])
        #expect(feed.decoder.counts.corruptSentences == 1)
    }

    @Test func twoReportsOfOneEpochBecomeOneAndTwoReceiversDoNotMix() {
        var feed = Feed()
        for second in (0..<8).map(Double.init) {
            let lines = [
                tpv(at: second), tpv("b", at: second, latitude: 50), tpv(at: second, #","altMSL":7,"eph":17.1"#),
            ]
            feed.read(lines, at: second)
        }
        let fixes = feed.reports.fixes
        #expect(fixes.map(\.timestamp) == (0..<8).map { noon + Double($0) })
        #expect(fixes.allSatisfy { $0.latitude == 1 && $0.altitude == 7 && abs($0.assumedAccuracy - 3.6) < 1e-6 })
    }

    /// The sentences say 1°, and gpsd 9°.
    @Test func gpsdsOwnReadingCountsOnlyOnceTheReceiverHasGoneOverToAnotherProtocol() {
        var feed = Feed()
        feed.read([devices("a")])
        for second in 0..<9 {
            let packet = second < 4 ? gga(at: second, latitude: 1) : "a0a200010200020b0b3f"
            feed.read([packet, tpv(at: Double(second), latitude: 9)], at: Double(second))
            feed.pause(at: Double(second) + 0.8)
        }
        #expect(feed.reports.fixes.map(\.latitude) == [1, 1, 1, 1, 9, 9, 9, 9])
    }

    @Test func gpsdsSatellitesCountAgainAfterAChangeOfProtocol() {
        var feed = Feed()
        feed.read([devices("a"), gga(at: 0, latitude: 1), sentence("GPGSV,1,1,01,07,40,083,46", end: "")])
        feed.pause(at: 1)
        feed.read(
            ["a0a200010200020b0b3f", #"{"class":"SKY","device":"a","nSat":1,"satellites":[{"PRN":9,"used":true}]}"#],
            at: 2)
        feed.pause(at: 3)
        #expect(feed.reports.skies.map { $0.map(\.id) } == [[7], [9]])
    }

    @Test func packetsKeepTheirDeviceUntilOneThatIsPluggedInLaterHasSentSome() {
        var feed = Feed()
        feed.read([devices("a"), #"{"class":"DEVICE","path":"b"}"#, gga(at: 0, latitude: 1)])
        feed.read([#"{"class":"DEVICE","path":"b","driver":"NMEA0183"}"#, gga(at: 1, latitude: 5)])
        feed.pause()
        #expect(feed.reports.fixes.map(\.latitude) == [1])
        #expect(!feed.decoder.wantsPackets)
    }

    @Test func packetsThatAreLateOnTheMainConnectionComeBeforeThoseOfTheTap() {
        var feed = Feed()
        feed.read([devices("a"), #"{"class":"DEVICE","path":"b"}"#])
        feed.read([#"{"class":"WATCH","enable":true,"device":"a"}"#, gga(at: 2, latitude: 1)], tap: "a")
        feed.read([gga(at: 0, latitude: 1), gga(at: 1, latitude: 1), #"{"class":"WATCH","enable":true}"#])
        feed.read([gga(at: 3, latitude: 1)], tap: "a")
        feed.pause()
        #expect(feed.reports.milliseconds == [0, 1000, 2000, 3000])
    }

    @Test func sentencesWithoutAPositionDoNotLetGpsdRepeatAnOldOne() {
        var feed = Feed()
        feed.read([devices("a"), gga(at: 0, latitude: 1)])
        for second in (1..<9).map(Double.init) {
            feed.read([sentence("GPTXT,01,01,02,hello", end: ""), tpv(at: second)], at: second)
        }
        feed.pause(at: 9)
        #expect(feed.reports.fixes.count == 1)
    }

    @Test func ubxComesAsHexadecimalAndKeepsItsRTKState() {
        var feed = Feed()
        var solution = UBXEpoch(at: 0)
        solution.flags = 0x83
        feed.read([devices("a"), hexadecimal(solution.pvt), tpv(at: 0)])
        feed.pause()
        #expect(feed.reports.fixes.map(\.quality) == [.rtkFixed])
    }

    @Test func eachOfSeveralDevicesIsReadOnItsTapWhileThatWorks() {
        var feed = Feed()
        feed.read([devices("a", "b", "gpsd://c")])
        #expect(feed.decoder.wantedTaps == ["a", "b"])
        feed.read([#"{"class":"WATCH","enable":true,"device":"a"}"#], tap: "a")
        feed.read([#"{"class":"WATCH","enable":true}"#])
        // A peer that does not confirm the device may send anybody's packets.
        feed.read([#"{"class":"WATCH","enable":true}"#, sentence("HCHDM,10,M", end: "")], tap: "b")
        feed.read([gga(at: 0, latitude: 5), tpv(at: 0, latitude: 9)])
        feed.read([gga(at: 0, latitude: 1), tpv(at: 0, latitude: 9)], tap: "a")
        feed.pause()
        feed.decoder.close(tap: "a")
        feed.read([tpv(at: 3, latitude: 9)], at: 3)
        feed.pause(at: 4)
        #expect(feed.reports.fixes.map(\.latitude) == [1, 9])
        #expect(feed.reports.headings.isEmpty)
    }

    @Test(arguments: [
        (#""heading":0.000,"pitch":0.000,"roll":0.000"#, 0), (#""heading":0.000"#, 1),
        (#""heading":0.000,"pitch":1.5,"roll":0.000"#, 1), (#""pitch":1.5"#, 0),
    ])
    func anAttitudeOfAllZerosIsNone(members: String, headings: Int) {
        var feed = Feed()
        feed.read([#"{"class":"ATT","device":"a",\#(members)}"#])
        #expect(feed.reports.headings.count == headings)
    }

    @Test func anEpochsSkiesBecomeOneWithEachSatelliteOnce() {
        func sky(_ signals: (id: Int, strength: Int, used: Bool)...) -> String {
            let entries = signals.map { #"{"PRN":\#($0.id),"ss":\#($0.strength),"used":\#($0.used)}"# }
            let list = entries.joined(separator: ",")
            return #"{"class":"SKY","device":"a","nSat":\#(entries.count),"satellites":[\#(list)]}"#
        }
        var feed = Feed()
        for second in [0.0, 0.2] {
            feed.read([tpv(at: second), sky((1, 30, true)), sky((1, 30, true), (1, 41, false), (2, 20, false))])
        }
        feed.pause()
        #expect(feed.reports.skies.map { $0.map(\.snr) } == [[41, 20], [41, 20]])
        #expect(feed.reports.fixes.map(\.satellites) == [1, 1])
    }

    @Test func theCountOfUsedSatellitesMayComeWithoutTheirList() {
        var feed = Feed()
        feed.read([#"{"class":"SKY","device":"a","hdop":0.8,"pdop":1.5,"uSat":23}"#, tpv(at: 0)])
        feed.pause()
        #expect(feed.reports.fixes.map(\.satellites) == [23])
        #expect(feed.reports.fixes.map(\.dilution) == [Dilution(horizontal: 0.8, position: 1.5)])
    }

    @Test func aLossThatIsReportedWithTheLastFixsTimeLeavesThatFix() {
        var feed = Feed()
        feed.read([tpv(at: 0), #"{"class":"TPV","device":"a","mode":1,"time":"\#(noon)"}"#])
        feed.pause()
        #expect(feed.reports.fixes.count == 1)
    }

    @Test(
        arguments: [
            (#","status":2,"eph":0.014,"dgpsAge":1.5"#, [0.014, nil, nil, 1.5]),
            (#","eph":19.0,"speed":2.0,"track":10.0,"eps":0.2,"epd":6.0"#, [4, 0.2, 6, nil]),
            (#","eph":19.0,"speed":20.0,"track":10.0,"eps":0.2,"epd":43.0"#, [4, 0.2, nil, nil]),
            (#","eph":19.0,"speed":2.0,"track":10.0,"eps":23.5,"epd":6.0"#, [4, nil, nil, nil]),
        ] as [(String, [Double?])])
    func theReceiversOwnErrorsAreToldFromThoseThatGpsdMakesUp(members: String, expected: [Double?]) throws {
        var feed = Feed()
        feed.read([tpv(at: 0, members)])
        feed.pause()
        let fix = try #require(feed.reports.fixes.first)
        #expect([fix.horizontalAccuracy, fix.speedAccuracy, fix.courseAccuracy, fix.correctionAge] == expected)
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

    @Test(arguments: [("120000.00", 0, false), ("120000.00", 1, true)])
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

    @Test(arguments: [#"{"class":"DEVICE","path":"a","activated":0}"#, devices("b")])
    func aReceiverWithoutAFixIsHeardOnceTheFollowedOneIsGone(removal: String) {
        var feed = Feed()
        feed.read([tpv("a", at: 0)])
        feed.pause()
        feed.read([removal, #"{"class":"TPV","device":"b","mode":1,"time":"\#(noon + 1)"}"#], at: 1)
        feed.pause(at: 1)
        #expect(feed.decoder.followed == nil)
        #expect(feed.reports.last == .noFix(noon + 1))
    }

    @Test(arguments: [(devices("a"), false, false), (devices(), true, false), (devices("a", "gpsd://b"), true, true)])
    func aChangeOfDevicesIsNoticed(line: String, isChange: Bool, relaysGPSD: Bool) {
        var feed = Feed()
        feed.read([devices("a")])
        #expect(feed.read([line]).changedDevices == isChange)
        #expect(feed.decoder.wantsPackets == !relaysGPSD)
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
