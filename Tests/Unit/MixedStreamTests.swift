import LocationModel
import Positioning
import Testing
import UBX

@Suite struct MixedStreamTests {
    /// In each epoch, P is NAV-PVT, D is NAV-DOP, E ends the epoch, and G is a GGA.
    @Test(arguments: ["PG", "GP", "PEG", "GPE", "PGD", "PGDE", "GPD"], [100, 1000])
    func eachEpochGivesOneLocationWithTheBestOfBoth(order: String, period: Int) {
        var (decoder, reports) = (MixedDecoder(isLive: true), [ReceiverReport]())
        for epoch in (0..<10).map({ UBXEpoch(at: $0 * period) }) {
            let messages: [Character: [UInt8]] = ["P": epoch.pvt, "D": epoch.dop, "E": epoch.eoe, "G": epoch.gga()]
            reports += decoder.feed(order.flatMap { messages[$0] ?? [] })
        }
        // None waits for the next epoch or for silence.
        #expect(reports.milliseconds == (0..<10).map { $0 * period })
        #expect(reports.fixes.allSatisfy { $0.horizontalAccuracy == 0.014 && $0.satellites == 21 })
        #expect(reports.fixes.dropFirst(2).allSatisfy { $0.correctionAge == 0.7 && $0.dilution?.horizontal != nil })
    }

    @Test(arguments: [(1, 5), (5, 1)], [false, true])
    func theFasterProtocolSetsTheRate(every: (ubx: Int, nmea: Int), isUBXFirst: Bool) {
        let stream = (0..<40).flatMap { (number: Int) -> [UInt8] in
            let epoch = UBXEpoch(at: number * 200)
            let (ubx, nmea) = (number % every.ubx == 0 ? epoch.pvt : [], number % every.nmea == 0 ? epoch.gga() : [])
            return isUBXFirst ? ubx + nmea : nmea + ubx
        }
        let reports = decode(mixed: stream)
        #expect(reports.milliseconds == (0..<40).map { $0 * 200 })
        #expect(reports.fixes.count { $0.speedAccuracy != nil } >= 40 / every.ubx - 1)
    }

    @Test(arguments: [false, true])
    func aReceiverMayChangeItsProtocolWithoutLosingAnEpoch(toUBX: Bool) {
        let stream = (0..<20).flatMap { (second: Int) -> [UInt8] in
            let epoch = UBXEpoch(at: second * 1000)
            let (old, new) = toUBX ? (epoch.gga(), epoch.pvt) : (epoch.pvt, epoch.gga())
            return (second <= 8 ? old : []) + (second >= 8 ? new : [])
        }
        #expect(decode(mixed: stream).milliseconds == (0..<20).map { $0 * 1000 })
    }

    @Test(arguments: [false, true])
    func aFixThatUBXDoesNotFlagIsNoneWhateverNMEASays(hasEnd: Bool) {
        let stream = (0..<6).flatMap { (second: Int) -> [UInt8] in
            var epoch = UBXEpoch(at: second * 1000)
            epoch.flags = 0
            return epoch.pvt + (hasEnd ? epoch.eoe : []) + epoch.gga()
        }
        #expect(decode(mixed: stream).fixes.isEmpty)
    }

    @Test(arguments: [(4, 6), (0, 0)])
    func nmeaMayVouchForAPrecisePositionThatHasNoVerdict(quality: Int, count: Int) {
        let fixes = decode(
            mixed: (0..<6).map { UBXEpoch(at: $0 * 1000) }.flatMap { $0.hpPosLLH + $0.gga(quality: quality) }
        ).fixes
        #expect(fixes.count == count)
        #expect(fixes.allSatisfy { $0.quality == .rtkFixed && isClose($0.latitude, 47.250_000_012) })
    }

    @Test(arguments: [("4715.0000018", 47.250_000_03), ("4715.00001", 47.25)])
    func theFinerPositionCounts(latitude: String, expected: Double) {
        let epoch = UBXEpoch(at: 0)
        #expect(isClose(decode(mixed: epoch.pvt + epoch.gga(latitude: latitude)).fixes.first?.latitude, expected))
    }

    @Test func anotherReceiversSentencesCountOnlyAfterUBXHasStopped() {
        var stream: [UInt8] = []
        for second in 0..<12 {
            let epoch = UBXEpoch(at: second * 1000)
            if second < 6 { stream += epoch.pvt + epoch.eoe }
            stream += UBXEpoch(at: second * 1000 + 400).gga(latitude: "4800.00000")
        }
        let fixes = decode(mixed: stream).fixes.map(\.latitude)
        #expect(fixes == Array(repeating: 47.25, count: 6) + Array(repeating: 48, count: 4))
    }

    /// A letter for each second of a UBX receiver at 1 Hz: a fix, none, or a poor one. One with NMEA at 5 Hz lies far
    /// from it. The result has the receiver of each run of locations.
    @Test(
        arguments: [
            ("FFFFFFFF", "U"), ("00000000", "N"), ("PPPPPPPP", "UN"), ("FFF0FFFF", "U"), ("FFF00000", "UN"),
            ("FF0000FFFF", "UN"), ("FF0000FFFFFFF", "UNU"),
        ], [false, true])
    func ofTwoReceiversOnOneClockOneIsFollowed(run: (seconds: String, expected: String), isUBXFirst: Bool) {
        var stream: [UInt8] = []
        for (second, letter) in run.seconds.enumerated() {
            var epoch = UBXEpoch(at: second * 1000)
            (epoch.flags, epoch.extra) = (letter == "0" ? 0 : 1, letter == "P" ? [(40, 4, 900_000)] : [])
            let sentences = (0..<5).map { UBXEpoch(at: second * 1000 + $0 * 200).gga(latitude: "4716.00000") }
            stream += isUBXFirst ? epoch.pvt + epoch.eoe + sentences[0] : sentences[0] + epoch.pvt + epoch.eoe
            stream += sentences.dropFirst().joined()
        }
        let reports = decode(mixed: stream)
        let letters = reports.fixes.map { $0.latitude == 47.25 ? "U" : "N" }
        #expect(
            letters.indices.filter { $0 == 0 || letters[$0] != letters[$0 - 1] }.map { letters[$0] }.joined()
                == run.expected)
        #expect(reports.milliseconds == Set(reports.milliseconds).sorted())
    }

    @Test(arguments: [1, 2, 6])
    func ubxThatIsDelayedOnItsWayStillCountsAndRepeatsNoTime(epochs: Int) {
        var stream: [UInt8] = []
        for number in 0..<50 {
            stream += UBXEpoch(at: number * 200).gga()
            if number >= epochs { stream += UBXEpoch(at: (number - epochs) * 200).pvt }
        }
        let reports = decode(mixed: stream)
        #expect(reports.milliseconds == Set(reports.milliseconds).sorted())
        #expect(reports.fixes.count { $0.speedAccuracy != nil } >= 35)
    }

    /// The NMEA decoder holds epochs after a dropout, and a stall or a replay gives it no clock to release them by.
    @Test func dropoutsAtAnyRatesNeverRepeatATimeOrCostAnEpochOfUBX() {
        for seed in 1...400 {
            var random = Seeded(seed)
            func pick<Value>(_ values: Value...) -> Value { values[Int(random.next() % UInt64(values.count))] }
            let (period, every) = (pick(100, 200, 1000), pick((1, 1), (1, 2), (1, 5), (1, 25), (2, 1), (5, 1), (10, 5)))
            let (isUBXFirst, hasEnd, isPaced, loss) = (
                pick(false, true), pick(false, true), pick(false, true), pick(0, 0.1, 0.4)
            )
            var (decoder, reports, expected) = (MixedDecoder(isLive: pick(false, true)), [ReceiverReport](), [Int]())
            for number in 0..<120 {
                let epoch = UBXEpoch(at: number * period)
                let hasUBX = number % every.0 == 0 && (number == 0 || random.uniform(0...1) >= loss)
                let hasNMEA = number % every.1 == 0 && (number == 0 || random.uniform(0...1) >= loss)
                let (ubx, nmea) = (hasUBX ? epoch.pvt + (hasEnd ? epoch.eoe : []) : [], hasNMEA ? epoch.gga() : [])
                let now = at(isPaced ? Double(epoch.milliseconds) / 1000 : 0)
                reports += decoder.feed(isUBXFirst ? ubx + nmea : nmea + ubx, now: now)
                if hasUBX { expected.append(epoch.milliseconds) }
            }
            let times = (reports + decoder.finish()).milliseconds
            let (repeated, lost) = (zip(times, times.dropFirst()).filter { $0 >= $1 }, Set(expected).subtracting(times))
            #expect(repeated.isEmpty && lost.isEmpty, "seed \(seed): \(repeated) step back, \(lost.sorted()) are lost")
        }
    }

    @Test(arguments: [5, 25])
    func anotherReceiversHeldSentencesDoNotTakeOverFromUBX(every: Int) {
        let stream = (0..<110).flatMap { (second: Int) -> [UInt8] in
            let epoch = UBXEpoch(at: second * 1000)
            return epoch.pvt + epoch.eoe + (second % every == 0 ? epoch.gga(latitude: "4800.00000") : [])
        }
        #expect(decode(mixed: stream).fixes.map(\.latitude) == Array(repeating: 47.25, count: 110))
    }

    /// As when a receiver learns the leap seconds: the time of week runs on.
    @Test(arguments: [1000, 2000, 3000], [false, true])
    func aStepBackOfUTCCostsNoEpoch(step: Int, isUBXFirst: Bool) {
        let times = (0..<40).map { 5000 + $0 * 200 - ($0 < 15 ? 0 : step) }
        let stream = times.enumerated().flatMap { (number: Int, time: Int) -> [UInt8] in
            var epoch = UBXEpoch(at: time)
            epoch.extra = [(0, 4, UBXEpoch(at: 5000 + number * 200).timeOfWeek)]
            return isUBXFirst ? epoch.pvt + epoch.gga() : epoch.gga() + epoch.pvt
        }
        #expect(decode(mixed: stream).milliseconds == times)
    }

    @Test(arguments: [(472_500_100, ReceiverReport.stray(.frozen)), (472_600_000, .dispute)])
    func aSecondUBXReceiverFarAwayIsADispute(latitude: Int, expected: ReceiverReport) {
        var other = UBXEpoch(at: 0)
        other.extra = [(28, 4, latitude)]
        #expect(decode(mixed: UBXEpoch(at: 0).pvt + other.pvt).first == expected)
    }

    @Test func satellitesComeFromUBXAlone() {
        let stream = (0..<5).map { UBXEpoch(at: $0 * 1000) }.flatMap {
            $0.pvt + sentence("GPGSV,1,1,01,07,40,083,46").utf8 + $0.sat
        }
        #expect(decode(mixed: stream).skies.map(\.count) == [2, 2, 2, 2, 2])
    }
}
