import LocationModel
import LocationSupport
import NMEA
import Positioning
import Testing

/// A device on a shared stream. Its antenna is `north` metres from the boat's track, which tells its fixes apart.
private struct Device: CustomStringConvertible {
    enum Trouble: CaseIterable { case void, silent, reckoned, frozen, zero }

    var talker = "GP"
    var kinds = ["GGA", "RMC"]
    var north = 0.0
    /// Seconds by which its clock is ahead, and by which its positions are old.
    var lead = 0.0
    var delay = 0.0
    var hasChecksums = true
    var trouble: (kind: Trouble, seconds: Range<Int>)?

    var description: String {
        "\(talker) \(kinds) at \(north) m, lead \(lead), delay \(delay), checksums \(hasChecksums), "
            + (trouble.map { "\($0.kind)" } ?? "well")
    }

    func text(at second: Int, speed: Double) -> String {
        let trouble = trouble.flatMap { $0.seconds.contains(second) ? $0.kind : nil }
        guard trouble != .silent else { return "" }
        let moment = Double(trouble == .frozen ? (self.trouble?.seconds.lowerBound ?? 0) - 1 : second) - delay
        let time = (noon + moment + lead).description.dropFirst(11).dropLast().filter { $0 != ":" }
        func minutes(_ value: Double) -> Double { (value * 1e5).rounded() / 1e5 }
        let place =
            switch trouble {
            case .void: ",,,"
            case .zero: "0000.0000,N,00000.0000,E"
            default: "\(minutes(1030.00001 + north / 1852)),N,\(minutes(10_030.00001 + speed * moment / 1821)),E"
            }
        let (status, quality, mode) =
            trouble == .void ? ("V", 0, "N") : trouble == .reckoned ? ("A", 6, "E") : ("A", 1, "A")
        let fields = [
            "RMC": "\(time),\(status),\(place),\(speed / 0.5144),90,140326,,,\(mode)",
            "GGA": "\(time),\(place),\(quality),08,1.0,5,M,46.9,M,,", "GLL": "\(place),\(time),\(status),\(mode)",
        ]
        return kinds.map { talker + $0 + "," + (fields[$0] ?? "") }.map { hasChecksums ? sentence($0) : "$\($0)\r\n" }
            .joined()
    }
}

/// Feeds one read each second, at once or in real time, and gives what an arbiter publishes of it.
func publish(_ reads: [String], isPaced: Bool) throws -> [Fix] {
    var (decoder, arbiter, outputs) = (NMEADecoder(isLive: true), SourceArbiter(), [SourceArbiter.Output]())
    arbiter.configure([try SourceAddress("/a")], now: at(0).uptime, to: &outputs)
    arbiter.setRunning(true, now: at(0).uptime, to: &outputs)
    func run(at now: Now, _ step: (inout NMEADecoder, inout [ReceiverReport]) -> DecoderOutcome) {
        var reports: [ReceiverReport] = []
        let breaks = step(&decoder, &reports).pathBreaks
        for (index, report) in reports.enumerated() {
            if breaks.contains(index) { arbiter.breakPath(of: 0) }
            arbiter.receive(report, from: 0, now: now, to: &outputs)
        }
    }
    var seconds = 0.0
    for (index, read) in reads.enumerated() {
        seconds = isPaced ? Double(index) : 0
        let (now, later) = (at(seconds), at(seconds + 0.8))
        run(at: now) { decoder, reports in
            Array(read.utf8).withUnsafeBufferPointer { decoder.consume($0, now: now, to: &reports) }
        }
        if isPaced { run(at: later) { $0.pause(isFinal: false, now: later, to: &$1) } }
    }
    run(at: at(seconds + 1.6)) { $0.pause(isFinal: true, now: at(seconds + 1.6), to: &$1) }
    return outputs.compactMap { if case .fix(let fix) = $0 { fix } else { nil } }
}

extension Fix {
    fileprivate var north: Int { Int(((location.latitude - 10.5) * 60 * 1852).rounded()) }
    fileprivate var seconds: Double { location.timestamp - noon }
}

private func expectUnbrokenPathsOfOneAntenna(_ fixes: [Fix], _ note: Comment) {
    let holds = zip(fixes, fixes.dropFirst()).allSatisfy {
        !$1.continuesPath || ($1.north == $0.north && $1.seconds > $0.seconds)
    }
    #expect(holds, note)
}

private func describe(_ fixes: [Fix]) -> String {
    fixes.map { "\($0.continuesPath ? "" : "|")\($0.seconds)@\($0.north)" }.joined(separator: " ")
}

private func anyDevice(north: Double, using random: inout Seeded) -> Device {
    Device(
        talker: ["GP", "GN", "II"].randomElement(using: &random) ?? "",
        kinds: [["GGA", "RMC"], ["RMC", "GGA"], ["RMC"], ["GLL"]].randomElement(using: &random) ?? [], north: north,
        lead: ([0, 0.2, 0.5, 0.6, 1, 2, 3, 900, 3600, 7200.02].randomElement(using: &random) ?? 0)
            * (Bool.random(using: &random) ? 1 : -1), hasChecksums: random.uniform(0...1) < 0.75)
}

@Suite struct StreamMixtureTests {
    /// One receiver is followed. If it fails, the other takes over within a few epochs and is followed from then on.
    @Test(arguments: 0..<120)
    func oneOfTwoReceiversIsFollowedUntilItFails(seed: Int) throws {
        var random = Seeded(seed)
        var other = anyDevice(north: 12, using: &random)
        // Under one talker and one clock, a lone RMC or GLL might be one more sentence of the first receiver.
        if other.talker == "GP", other.lead == 0 { other.kinds = ["GGA", "RMC"] }
        // And a second one that is just one epoch ahead looks at first like the first one's next epoch.
        if other.talker == "GP", abs(other.lead) == 1 { other.lead *= 2 }
        // Half an epoch apart, they look like one that is twice as fast.
        if other.talker == "GP", abs(other.lead) == 0.5 { other.lead *= 0.8 }
        var devices = [Device(), other].shuffled(using: &random)
        let (speed, isPaced) = ([0, 1.2, 10][seed % 3], seed % 2 == 0)
        func play() throws -> [Fix] {
            try publish((0..<36).map { n in devices.map { $0.text(at: n, speed: speed) }.joined() }, isPaced: isPaced)
        }
        let steady = try play()
        let note: Comment = "\(devices) \(describe(steady))"
        expectUnbrokenPathsOfOneAntenna(steady, note)
        #expect(steady.count >= 35 && steady.count { !$0.continuesPath } == 1, note)

        let failing = try #require(devices.firstIndex { Int($0.north) == steady.last?.north })
        devices[failing].trouble = (Device.Trouble.allCases[seed % 5], 20..<36)
        let fixes = try play()
        let failure: Comment = "\(devices) \(describe(fixes))"
        expectUnbrokenPathsOfOneAntenna(fixes, failure)
        #expect(fixes.count >= 32 && fixes.count { !$0.continuesPath } == 2, failure)
        #expect(fixes.suffix(12).allSatisfy { $0.north == Int(devices[1 - failing].north) }, failure)
    }

    /// Not even while the receiver has no fix, since they are old.
    @Test(arguments: 0..<40)
    func echoedPositionsAreNeverPublished(seed: Int) throws {
        var random = Seeded(seed)
        var (receiver, echo) = (Device(), anyDevice(north: 0, using: &random))
        receiver.trouble = (.void, 45..<52)
        (echo.lead, echo.delay) = (0, [2, 3, 10, 30].randomElement(using: &random) ?? 0)
        echo.trouble = (.void, 45 + Int(echo.delay)..<52 + Int(echo.delay))
        let devices = [receiver, echo].shuffled(using: &random)
        let reads = (0..<60).map { n in devices.map { $0.text(at: n, speed: [0, 1.2, 10][seed % 3]) }.joined() }
        let fixes = try publish(reads, isPaced: seed % 2 == 0)
        #expect(fixes.map { Int($0.seconds) } == Array(0..<45) + Array(52..<60), "\(devices) \(describe(fixes))")
    }

    /// The positions come from a receiver that is not on the stream, or they would be known as an echo.
    @Test(arguments: [(3.0, true), (5, false), (60, false), (3600, true)], [false, true])
    func oldPositionsDoNotHideALostFix(spare: (delay: Double, takesOver: Bool), isPaced: Bool) throws {
        let devices = [Device(trouble: (.void, 10..<30)), Device(talker: "II", north: 20, delay: spare.delay)]
        let fixes = try publish(
            (0..<30).map { n in devices.map { $0.text(at: n, speed: 1.2) }.joined() }, isPaced: isPaced)
        #expect(fixes.contains { $0.north == 20 } == spare.takesOver, "\(describe(fixes))")
    }

    @Test(arguments: [false, true])
    func oldPositionsAreLeftAsSoonAsNewOnesCome(isPaced: Bool) throws {
        let devices = [Device(trouble: (.void, 0..<10)), Device(talker: "II", north: 20, delay: 30)]
        let reads = (0..<20).map { n in devices.map { $0.text(at: n, speed: 1.2) }.joined() }
        #expect(try publish(reads, isPaced: isPaced).suffix(10).map(\.seconds) == (10..<20).map(Double.init))
    }

    @Test(arguments: 0..<100)
    func oneReceiverLosesNoFixHoweverItsPaceAndPlaceJump(seed: Int) throws {
        var (random, second, pace) = (Seeded(seed), 0, 1)
        var (reads, expected) = ([String](), [Int]())
        for _ in 0..<80 {
            if random.uniform(0...1) < 0.2 { pace = [1, 1, 2, 2, 3, 5, 10].randomElement(using: &random) ?? 1 }
            second += pace
            var device = Device(north: random.uniform(0...1) < 0.2 ? random.uniform(0...80) : 0)
            if random.uniform(0...1) < 0.1 { device.trouble = (.void, 0..<1000) } else { expected.append(second) }
            reads.append(device.text(at: second, speed: 1.2))
        }
        #expect(try publish(reads, isPaced: seed % 2 == 0).map { Int($0.seconds) } == expected)
    }

    @Test(
        arguments: [
            [0, 1, 2, 3, 4, 5, -60, -59, -58], [0, 1, 2, 3, 4, 5, 0, 1, 2, 3, 4, 5, 0, 1], [0, 1, 2, 3, 3600],
            [0, 30, 60, 90, 120], [0, 1, 2, 5, 6, 9, 11, 12], [0, 10, 70, 73, 200, 201, 900],
            [0, -100, -200, -300, -400, -500, -600],
        ], [false, true])
    func aStepOfTheOnlyClockLosesNothing(seconds: [Int], isPaced: Bool) throws {
        let fixes = try publish(seconds.map { Device().text(at: $0, speed: 1.2) }, isPaced: isPaced)
        #expect(fixes.map { Int($0.seconds) } == seconds)
    }

    @Test(arguments: [-3600, -20, 6, 20, 3600], [false, true])
    func oneWrongTimeCostsOnlyItsEpoch(error: Double, isPaced: Bool) throws {
        let reads = (0..<30).map { Device(lead: $0 == 5 ? error : 0).text(at: $0, speed: 0) }
        let seconds = try publish(reads, isPaced: isPaced).map { Int($0.seconds) }
        #expect(seconds.prefix(5) + seconds.suffix(24) == (0..<30).filter { $0 != 5 }[...] && seconds.count <= 30)
    }

    @Test(arguments: 0..<60)
    func aDeviceThatJoinsLaterDoesNotDisturb(seed: Int) throws {
        var random = Seeded(seed)
        var (second, third) = (anyDevice(north: 12, using: &random), anyDevice(north: -25, using: &random))
        (second.trouble, third.trouble) = ((.silent, 0..<8), (.silent, 0..<14))
        if abs(second.lead) <= 1 { second.talker = "GN" }
        if abs(third.lead) <= 1 { third.talker = "II" }
        let devices = [Device(), second, third].shuffled(using: &random)
        let reads = (0..<30).map { n in devices.map { $0.text(at: n, speed: [0, 1.2, 10][seed % 3]) }.joined() }
        let fixes = try publish(reads, isPaced: seed % 2 == 0)
        #expect(fixes.map(\.seconds) == (0..<30).map(Double.init), "\(devices) \(describe(fixes))")
        #expect(fixes.allSatisfy { $0.north == 0 }, "\(devices) \(describe(fixes))")
    }

    @Test(arguments: ["GP", "GN"], [0, 1])
    func zerosInOneSentenceCostNoFix(talker: String, spoilt: Int) throws {
        var halves = [Device(kinds: ["GGA"]), Device(talker: talker, kinds: ["RMC"])]
        halves[spoilt].trouble = (.zero, 5..<7)
        let fixes = try publish((0..<10).map { n in halves.map { $0.text(at: n, speed: 1.2) }.joined() }, isPaced: true)
        #expect(fixes.map { Int($0.seconds) } == Array(0..<10) && fixes.allSatisfy { $0.north == 0 })
    }

    @Test(arguments: [["GP", "GN"], ["GP", "GN", "GL", "GA"]], [0.0, 10])
    func oneReceiverMayChangeItsTalkerInEachEpoch(talkers: [String], speed: Double) throws {
        let reads = (0..<12).map { Device(talker: talkers[$0 % talkers.count]).text(at: $0, speed: speed) }
        #expect(try publish(reads, isPaced: false).map(\.continuesPath) == (0..<12).map { $0 > 0 })
    }
}
