import LocationModel
import Positioning
import Testing
import UBX

@Suite struct UBXTests {
    @Test func navPVTGivesEveryField() {
        var epoch = UBXEpoch(at: 600)
        (epoch.flags, epoch.extra) = (0x83, [(78, 1, 3 << 1)])
        var expected = Location(timestamp: noon + 0.6, coordinate: Coordinate(latitude: 47.25, longitude: 8.5))
        (expected.altitude, expected.ellipsoidalAltitude, expected.quality) = (420.5, 467.8, .rtkFixed)
        (expected.horizontalAccuracy, expected.verticalAccuracy, expected.satellites) = (0.014, 0.02, 21)
        (expected.speed, expected.speedAccuracy, expected.course, expected.courseAccuracy) = (0.35, 0.04, 70, 6.5)
        (expected.dilution, expected.correctionAge) = (Dilution(position: 1.3), 5)
        #expect(decode(mixed: epoch.pvt) == [.fix(expected)])
    }

    @Test(
        arguments: [
            (3, 0x01, .standard), (2, 0x01, .standard), (4, 0x01, .standard), (3, 0x03, .differential),
            (3, 0x43, .rtkFloat), (3, 0x83, .rtkFixed), (1, 0x01, .deadReckoning), (5, 0x01, .simulated),
            (3, 0x00, nil), (3, 0x82, nil), (0, 0x01, nil), (9, 0x01, nil),
        ] as [(Int, Int, Location.Quality?)])
    func onlyAFixThatIsFlaggedGoodIsOne(type: Int, flags: Int, quality: Location.Quality?) {
        var epoch = UBXEpoch(at: 0)
        (epoch.fixType, epoch.flags) = (type, flags)
        let reports = decode(mixed: epoch.pvt)
        #expect(reports.fixes.first?.quality == quality)
        #expect(reports.map(\.time) == [noon])
    }

    @Test func aPositionThatIsFlaggedInvalidIsNone() {
        var epoch = UBXEpoch(at: 0)
        epoch.extra = [(78, 1, 1)]
        #expect(decode(mixed: epoch.pvt) == [.noFix(noon)])
    }

    @Test(arguments: [false, true])
    func theHighPrecisionPositionCountsInEitherOrder(comesFirst: Bool) throws {
        let epoch = UBXEpoch(at: 0)
        let fix = try #require(
            decode(mixed: comesFirst ? epoch.hpPosLLH + epoch.pvt : epoch.pvt + epoch.hpPosLLH).fixes.first)
        #expect(isClose(fix.latitude, 47.250_000_012) && isClose(fix.longitude, 8.499_999_963))
        #expect([fix.altitude, fix.ellipsoidalAltitude, fix.horizontalAccuracy] == [420.4997, 467.8004, 0.0141])
    }

    @Test(arguments: [(nil, 0), (15, 3000)] as [(Int?, Int)])
    func navSOLIsTurnedIntoAPlaceAndUTC(leapSeconds: Int?, milliseconds: Int) throws {
        let epoch = UBXEpoch(at: 0)
        let time = leapSeconds.map { epoch.frame(0x0120, size: 16, [(8, 2, 2409), (10, 1, $0), (11, 1, 7)]) } ?? []
        let reports = decode(mixed: epoch.sol + epoch.dop + time)
        let fix = try #require(reports.fixes.first)
        #expect(reports.milliseconds == [milliseconds])
        #expect(isClose(fix.latitude, 0) && isClose(fix.longitude, 90) && fix.altitude == nil)
        #expect(isClose(fix.ellipsoidalAltitude, 100, within: 1e-6) && isClose(fix.speed, 5))
        #expect(isClose(fix.course, 323.13, within: 0.01) && isClose(fix.horizontalAccuracy, 5))
    }

    @Test func navPOSLLHNeedsAVerdictFromTheLastSecond() {
        let stream = stride(from: 0, through: 1200, by: 400).map(UBXEpoch.init).flatMap {
            $0.posLLH + ($0.milliseconds == 0 ? $0.status : [])
        }
        let reports = decode(mixed: stream)
        #expect(reports.milliseconds == [0, 400, 800])
        #expect(reports.last == .stray(.unflagged))
    }

    @Test(arguments: [false, true])
    func aDamagedVerdictIsNotReplacedByAnOlderOne(hasEnd: Bool) {
        let stream = (0..<5).flatMap { (number: Int) -> [UInt8] in
            let epoch = UBXEpoch(at: number * 200)
            var pvt = epoch.pvt
            if number == 1 { pvt[27] ^= 1 }
            return pvt + epoch.hpPosLLH + (hasEnd ? epoch.eoe : [])
        }
        #expect(decode(mixed: stream).milliseconds == [0, 400, 600, 800])
    }

    @Test func theEndOfTheWeekIsNoGap() {
        let halfDay = 12 * 3_600_000 - 18_000
        let stream = [-1000, 0, 1000].flatMap { (offset: Int) -> [UInt8] in
            var epoch = UBXEpoch(at: 0)
            epoch.extra = [(0, 4, (604_800_000 + offset) % 604_800_000)]
            return epoch.posLLH + epoch.status
        }
        #expect(decode(mixed: stream).milliseconds == [halfDay - 1000, halfDay, halfDay + 1000])
    }

    @Test(arguments: [(false, 2), (true, 0)])
    func anEpochGoesOutOnceItIsKnownToBeWhole(hasEnd: Bool, firstPrompt: Int) {
        var decoder = MixedDecoder(isLive: true)
        let prompt = (0..<5).filter { second in
            let epoch = UBXEpoch(at: second * 1000)
            let fix = decoder.feed(epoch.pvt + epoch.dop + (hasEnd ? epoch.eoe : [])).fixes.last
            return fix?.timestamp == noon + Double(second) && fix?.dilution?.horizontal == 0.5
        }
        #expect(prompt == Array(firstPrompt..<5))
    }

    @Test func aRepeatedEpochIsFrozen() {
        let epoch = UBXEpoch(at: 0)
        #expect(decode(mixed: epoch.pvt + epoch.eoe + epoch.pvt).dropFirst() == [.stray(.frozen)])
    }

    @Test func satellitesComeOnceAnEpoch() {
        let epoch = UBXEpoch(at: 0)
        let expected = [
            Satellite(system: .galileo, id: 11, elevation: 60, azimuth: 271, snr: 44, used: true),
            Satellite(system: .gps, id: 7, elevation: nil, azimuth: nil, snr: nil, used: false),
        ]
        let old = epoch.frame(
            0x0130, size: 20, [(4, 1, 1), (9, 1, 221), (10, 1, 1), (12, 1, 44), (13, 1, 60), (14, 2, 271)])
        #expect(decode(mixed: epoch.sat + old).skies == [expected])
        #expect(decode(mixed: old).skies == [[expected[0]]])
    }

    /// The flags are: good 0x1, valid 0x4, a moving base 0x20, and a valid heading 0x100.
    @Test(arguments: [
        (0x125, 0.4, true), (0x105, 0.4, false), (0x025, 0.4, false), (0x121, 0.4, false), (0x124, 0.4, false),
        (0x125, 21, false),
    ])
    func twoAntennasGiveAHeadingOnlyIfTheBaseMoves(flags: Int, accuracy: Double, isHeading: Bool) {
        let frame = ubxFrame(
            0x013C, size: 64, [(0, 1, 1), (24, 4, 27_150_000), (52, 4, Int(accuracy * 1e5)), (60, 4, flags)])
        #expect(
            decode(mixed: frame).headings == (isHeading ? [ReceiverHeading(trueHeading: 271.5, accuracy: 0.4)] : []))
    }

    @Test func theOlderBaselineIsTurnedIntoAHeading() throws {
        let frame = ubxFrame(0x013C, size: 40, [(8, 4, -100), (12, 4, -100), (24, 4, 100), (36, 4, 0x25)])
        let heading = try #require(decode(mixed: frame).headings.first)
        #expect(isClose(heading.trueHeading, 225) && isClose(heading.accuracy, 0.405, within: 0.001))
    }

    @Test func anAttitudeWithoutAnAccuracyIsNone() {
        #expect(decode(mixed: UBXEpoch(at: 0).frame(0x0105, size: 32, [])).isEmpty)
    }
}

@Suite struct UBXDamageTests {
    /// Each frame is decoded in the read that brings its end, so nothing waits behind the damaged one.
    @Test(arguments: 0..<100)
    func oneWrongByteCostsOneFrameAndDelaysNothing(offset: Int) {
        for bit in 0..<8 {
            var decoder = MixedDecoder(isLive: true)
            let heard = (0..<4).map { second in
                let epoch = UBXEpoch(at: second * 1000)
                var frame = epoch.pvt
                if second == 1 { frame[offset] ^= 1 << bit }
                return decoder.feed(frame + epoch.eoe).milliseconds
            }
            #expect(heard == [[0], [], [2000], [3000]], "bit \(bit)")
        }
    }

    @Test func aFalseHeaderHoldsNoSentenceBack() {
        var decoder = MixedDecoder(isLive: true)
        #expect(decoder.feed([0xB5, 0x62, 1, 7, 0, 0x1F] + sentence("HEHDT,10,T").utf8).headings.count == 1)
    }

    @Test func framesOfAnyLengthAreFoundAndNothingElseIsCounted() {
        var (random, decoder) = (Seeded(1), MixedDecoder(isLive: true))
        let sizes = Array(0..<70) + [8176]
        let stream = sizes.flatMap { size in
            ubxFrame(0x0215, size: size, (0..<size).map { ($0, 1, Int.random(in: 0..<256, using: &random)) })
        }
        for start in stride(from: 0, to: stream.count, by: 33) { _ = decoder.feed(stream[start...].prefix(33)) }
        var expected = StreamCounts()
        expected.sentences = sizes.count
        #expect(decoder.counts == expected)
    }

    @Test(arguments: 0..<40)
    func noiseAndTheSizeOfReadsChangeNoFix(seed: Int) {
        var random = Seeded(seed)
        let pieces: [[UInt8]] = [
            [0xB5], [0xB5, 0x62], [0xB5, 0x62, 1, 7, 92, 0], [0xB5, 0x62, 2, 2, 0, 9], [0x24], [0xD3, 0],
        ]
        let stream = (0..<20).map { UBXEpoch(at: $0 * 200) }.flatMap { [$0.pvt, $0.gga(), $0.dop] }.flatMap {
            (0..<Int.random(in: 0...2, using: &random)).flatMap { _ in pieces.randomElement(using: &random) ?? [] } + $0
        }
        let reports = decode(mixed: stream, inReadsOf: Int.random(in: 1...200, using: &random))
        #expect(reports.milliseconds == (0..<20).map { $0 * 200 })
        #expect(reports.fixes == decode(mixed: stream).fixes)
    }
}
