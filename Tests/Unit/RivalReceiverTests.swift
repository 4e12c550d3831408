import Geofencing
import LocationModel
import LocationSupport
import Positioning
import Testing

/// Metres east of the anchor at each second; nil is no fix. The boat drags at 2 m/s from the 40th second on.
private typealias Track = @Sendable (_ second: Double) -> Double?

private func drag(_ second: Double) -> Double {
    2 * max(second - 40, 0) + 0.3 * second.truncatingRemainder(dividingBy: 3)
}
private func swing(_ second: Double) -> Double { second.truncatingRemainder(dividingBy: 4) }

private struct Instrument {
    var talker = "GP"
    var kinds = ["GGA", "RMC"]
    var clockLag = 0.0
    var reportsSpeed = true
    let east: Track

    func text(at second: Double) -> String {
        let time = (noon + (second - clockLag)).description.dropFirst(11).dropLast().filter { $0 != ":" }
        let (here, before) = (east(second), east(second - 1))
        let place = here.map { "1030.00001,N,\(((10_030.00001 + $0 / 1821) * 1e5).rounded() / 1e5),E" } ?? ",,,"
        let speed = reportsSpeed ? max((here ?? 0) - (before ?? here ?? 0), 0) : 0
        let status = here == nil ? "V" : "A"
        let fields = [
            "RMC": "\(time),\(status),\(place),\((speed / 0.005144).rounded() / 100),90,140326,,",
            "GGA": "\(time),\(place),\(here == nil ? 0 : 1),08,1.0,5,M,46.9,M,,", "GLL": "\(place),\(time),\(status)",
        ]
        return kinds.map { sentence(talker + $0 + "," + (fields[$0] ?? "")) }.joined()
    }
}

private func play(_ instruments: [Instrument], seconds: Int = 150) throws -> [Fix] {
    try publish((0..<seconds).map { n in instruments.map { $0.text(at: Double(n)) }.joined() }, isPaced: true)
}

extension Fix {
    fileprivate var east: Double { (location.longitude - 100.5) * 60 * 1821 }
}

@Suite struct RivalReceiverTests {
    private static let kinds = [["GGA", "RMC"], ["RMC"], ["GLL"]]

    private func expectTheDragIsFollowed(by instruments: [Instrument]) throws {
        for order in [instruments, instruments.reversed()] {
            let fixes = try play(order).filter { $0.arrival.seconds > 104 }
            #expect(
                fixes.count >= 45 && fixes.allSatisfy { abs($0.east - drag($0.arrival.seconds)) < 5 },
                "\(order.map { [$0.talker] + $0.kinds }) \(fixes.map { Int($0.east) })")
        }
    }

    @Test(arguments: kinds, kinds)
    func theReceiverThatMovesIsPreferredToOneThatIsStuck(stuck: [String], moving: [String]) throws {
        for talker in ["GP", "II"] {
            try expectTheDragIsFollowed(by: [
                Instrument(talker: talker, kinds: stuck) { _ in 0 }, Instrument(kinds: moving, east: drag),
            ])
        }
    }

    @Test(arguments: [60.0, 700], [false, true])
    func theReceiverThatMovesFirstIsPreferredToOneThatLags(lag: Double, isRestamped: Bool) throws {
        try expectTheDragIsFollowed(by: [
            Instrument(talker: "II", clockLag: isRestamped ? 0 : lag) { drag($0 - lag) + 8 },
            Instrument(kinds: ["RMC"], east: drag),
        ])
    }

    @Test func aFrozenSentenceDoesNotHideItsPartner() throws {
        try expectTheDragIsFollowed(by: [Instrument(kinds: ["GGA"]) { _ in 0 }, Instrument(kinds: ["RMC"], east: drag)])
    }

    @Test func underWayTheLaterClockIsPreferred() throws {
        let fixes = try play([
            Instrument(talker: "II", clockLag: 30) { 10 * ($0 - 30) + 8 }, Instrument(kinds: ["RMC"]) { 10 * $0 },
        ])
        #expect(fixes.suffix(140).allSatisfy { abs($0.east - 10 * $0.arrival.seconds) < 15 })
    }

    @Test(arguments: kinds)
    func aPositionThatIsHeldFarAwayNeverStandsIn(kinds: [String]) throws {
        let fixes = try play([
            Instrument { (30..<60).contains($0) ? nil : swing($0) },
            Instrument(talker: "II", kinds: kinds) { _ in 5000 },
        ])
        #expect(fixes.count == 120 && fixes.allSatisfy { $0.east < 10 && !$0.isDisputed })
    }

    @Test(arguments: kinds, [false, true])
    func aPlotterThatRepeatsTheLastPositionDoesNotHideALostFix(kinds: [String], isSilent: Bool) throws {
        let plotter = Instrument(talker: "II", kinds: kinds) { swing(min($0, 50)) + 3 }
        let receiver = Instrument { $0 > 50 ? nil : swing($0) }
        let reads = (0..<700).map {
            (isSilent && $0 > 50 ? "" : receiver.text(at: Double($0))) + plotter.text(at: Double($0))
        }
        #expect(try publish(reads, isPaced: true).count == 51)
    }

    @Test func oneThatHasStayedBehindDoesNotHideALostFix() throws {
        let fixes = try play([Instrument { $0 > 120 ? nil : drag($0) }, Instrument(talker: "II") { _ in 0 }])
        #expect(fixes.count == 121)
    }

    @Test(arguments: [(200.0, 2.0, false), (90, 60, false), (200, 60, true)])
    func aLeapThatLastsIsDisputedAndNotFollowed(leap: Double, seconds: Double, isDisputed: Bool) throws {
        let spare = Instrument(talker: "GN", reportsSpeed: false) {
            swing($0) + ((50..<50 + seconds).contains($0) ? leap : 5)
        }
        let fixes = try play([Instrument(east: swing), spare])
        #expect(fixes.count == 150 && fixes.allSatisfy { $0.east < 4 } && fixes.last?.isDisputed == false)
        #expect(fixes.first(where: \.isDisputed).map { $0.arrival.seconds <= 55 } ?? false == isDisputed)
        #expect((firstBlindness(fixes).map { $0 < 60 } ?? false) == isDisputed)
    }

    @Test(arguments: [(0.0, nil), (8, 64.0)] as [(Double, Double?)])
    func aPositionThatStandsWhileTheSpeedSaysOtherwiseIsBlindness(speed: Double, blindAt: Double?) {
        let fixes = (0..<100).map { second in
            var location = Location(timestamp: noon + Double(second), coordinate: home)
            (location.speed, location.horizontalAccuracy) = (speed, 3)
            return Fix(location: location, arrival: Uptime(seconds: Double(second)), continuesPath: true)
        }
        #expect(firstBlindness(fixes) == blindAt)
    }

    private func firstBlindness(_ fixes: [Fix]) -> Double? {
        var detector = BlindnessDetector()
        detector.setWatching(true, now: Uptime(seconds: 0))
        return fixes.first {
            detector.note($0, eventDue: nil)
            return detector.becomesBlind(now: $0.arrival, hasSourceFailed: false)
        }?.arrival.seconds
    }
}
