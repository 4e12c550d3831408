import FoundationEssentials
import LocationModel
import NMEA
import Positioning
import Testing

/// One sentence of the epoch at second `n`. Every value differs between epochs, so a mix-up shows.
private func part(_ kind: String, _ n: Int, talker: String = "GP") -> String {
    let time = "1200\(n < 10 ? "0" : "")\(n).00"
    let place = "4718.\(10000 + n),N,00941.04600,E"
    let fields = [
        "RMC": "\(time),A,\(place),\(n).0,\(n).5,140326,,,A", "GGA": "\(time),\(place),1,08,1.0,\(n).25,M,46.9,M,,",
        "GLL": "\(place),\(time),A,A", "GNS": "\(time),\(place),AN,08,1.0,\(n).25,46.9,,",
        "GSA": "A,3,01,02,03,04,,,,,,,,,2.0,1.0,\(n).5", "GST": "\(time),1,1,1,0,\(n + 1).0,\(n + 1).0,",
        "VTG": "\(n).5,T,,M,\(n).0,N,,K,A", "ZDA": "\(time),14,03,2026,,", "GSV": "1,1,02,01,40,083,46,70,17,308,",
    ]
    return talker + kind + "," + (fields[kind] ?? "")
}

private func stream(_ order: [String], epochs: Range<Int>, end: String = "\r\n") -> String {
    epochs.flatMap { n in order.map { sentence(part($0, n), end: end) } }.joined()
}

private func latitude(ofEpoch n: Double) -> Double { 47 + (18.1 + n / 1e5) / 60 }

private func expectWhole(_ fixes: [Location], kinds: [String], epochs: Range<Int>, _ note: Comment) {
    #expect(fixes.map(\.timestamp) == epochs.map { noon + Double($0) }, note)
    for (n, fix) in zip(epochs.map(Double.init), fixes) {
        let hasAltitude = kinds.contains("GGA") || kinds.contains("GNS")
        #expect(abs(fix.latitude - latitude(ofEpoch: n)) < 1e-9, note)
        #expect(fix.altitude == (hasAltitude ? n + 0.25 : nil), note)
        #expect(fix.course == (kinds.contains("RMC") || kinds.contains("VTG") ? n + 0.5 : nil), note)
        if hasAltitude, kinds.contains("GSA") { #expect(fix.verticalAccuracy == 4 * (n + 0.5), note) }
        if kinds.contains("GST") { #expect(abs((fix.horizontalAccuracy ?? 0) / (n + 1) - 1.51) < 0.01, note) }
    }
}

@Test(arguments: 0..<300)
func anySteadyOrderGivesWholeEpochsHoweverItIsCut(seed: Int) {
    var random = Seeded(seed)
    let needed = ["RMC", "GGA", "GLL", "GNS"][seed % 4]
    let order = ["RMC", "GGA", "GLL", "GNS", "GSA", "GST", "VTG", "ZDA", "GSV"]
        .filter { $0 == needed || Bool.random(using: &random) }.shuffled(using: &random)
    var rest = Array(stream(order, epochs: 0..<12, end: ["\r\n", "\n", "\r", ""][seed / 4 % 4]).utf8)[...]
    let secondsPerByte = 10 / [4800.0, 9600, 115_200][seed % 3]
    var (decoder, reports, clock) = (NMEADecoder(isLive: true), [ReceiverReport](), 0.0)
    while !rest.isEmpty {
        let piece = rest.prefix(.random(in: 1...(seed % 2 == 0 ? 8 : 400), using: &random))
        rest.removeFirst(piece.count)
        clock += Double(piece.count) * secondsPerByte
        reports += decoder.feed(piece, now: at(clock))
    }
    // The order has been learned, so even the last epoch needs no silence.
    expectWhole(reports.fixes, kinds: order, epochs: 0..<12, "\(order)")
    #expect(decoder.finish().fixes.isEmpty)
}

@Test(arguments: 0..<50)
func timedSentencesMayBeShuffledAnewInEachEpoch(seed: Int) {
    var random = Seeded(seed)
    let kinds = ["RMC", "GGA", "GLL", "GST", "ZDA"]
    let text = (0..<20).map { stream(kinds.shuffled(using: &random), epochs: $0..<$0 + 1) }.joined()
    expectWhole(decode(text).fixes, kinds: kinds, epochs: 0..<20, "")
}

@Test func aSentenceThatComesTooLateIsDroppedOnceAndThenAwaited() {
    let fixes = decode(stream(["RMC"], epochs: 0..<6) + stream(["RMC", "GGA"], epochs: 6..<9)).fixes
    #expect(fixes.map(\.altitude) == Array(repeating: nil, count: 7) + [7.25, 8.25])
}

@Test func aSentenceInEveryFifthEpochIsLearnedAndDelaysNoOther() {
    var decoder = NMEADecoder(isLive: true)
    for n in 0..<40 {
        let fixes = decoder.feed(stream(n % 5 == 0 ? ["RMC", "GGA"] : ["RMC"], epochs: n..<n + 1).utf8).fixes
        if n > 15 { #expect(fixes.map(\.altitude) == [n % 5 == 0 ? Double(n) + 0.25 : nil]) }
    }
}

@Test func aSentenceThatLagsAWholeEpochDoublesNothing() {
    let text = (1..<9).map { sentence(part("RMC", $0)) + sentence(part("GGA", $0 - 1)) }.joined()
    let times = decode(text).fixes.map(\.timestamp)
    #expect(Set(times).count == times.count)
    #expect(Set(times).isSuperset(of: (1..<9).map { noon + Double($0) }))
}

/// The fixes that a reference log must give, and those that it may.
private struct ExpectedFixes: Decodable {
    struct Row: Decodable {
        let time: String
        let positions: [[Double]]

        var millisecondOfDay: Int {
            let parts: [Double] = time.split(separator: ":").compactMap { Double($0) }
            let seconds: Double = parts.reduce(0) { $0 * 60 + $1 }
            return Int((seconds * 1000).rounded())
        }
    }

    let required: [Row]
    let allowed: [Row]
}

@Test(.enabled(if: Reference.isPresent, "the reference data is absent"))
func realLogsGiveTheirFixesHoweverTheyAreCut() throws {
    var random = Seeded(3)
    let names = try FileManager.default.contentsOfDirectory(atPath: Reference.folder + "/receivers").filter {
        $0.hasSuffix(".nmea")
    }
    #expect(names.count > 50)
    for name in names.sorted() {
        var rest = try Reference.bytes("receivers/" + name)[...]
        var (whole, cut, reports) = (NMEADecoder(isLive: false), NMEADecoder(isLive: false), [ReceiverReport]())
        (whole.readsSatellites, cut.readsSatellites) = (true, true)
        let inOneRead = whole.feed(rest) + whole.finish()
        while !rest.isEmpty {
            let piece = rest.prefix(.random(in: 1...100, using: &random))
            rest.removeFirst(piece.count)
            reports += cut.feed(piece)
        }
        reports += cut.finish()
        #expect(reports == inOneRead, "\(name)")

        let json = try Reference.bytes("receivers/" + name.replacing(".nmea", with: ".expected.json"))
        let expected = try JSONDecoder().decode(ExpectedFixes.self, from: Data(json))
        let rows = expected.required + expected.allowed
        let times = rows.map(\.millisecondOfDay)
        var published = [Int](repeating: 0, count: rows.count)
        for fix in reports.fixes {
            let time = fix.timestamp.millisecondOfDay
            let index = try #require(times.firstIndex { abs($0 - time) <= 10 }, "\(name) at \(fix.timestamp)")
            let errors = rows[index].positions.map { max(abs($0[0] - fix.latitude), abs($0[1] - fix.longitude)) }
            #expect(errors.contains { $0 < 2e-7 }, "\(name) at \(fix.timestamp)")
            published[index] += 1
        }
        #expect(expected.required.indices.filter { published[$0] != 1 }.map { rows[$0].time } == [], "\(name)")
    }
}

@Test(arguments: 0..<40)
func oneDamagedByteNeverMovesAFix(seed: Int) {
    var random = Seeded(seed)
    let clean = Array(stream(["RMC", "GGA"], epochs: 0..<6).utf8)
    for _ in 0..<50 {
        var (damaged, decoder) = (clean, NMEADecoder(isLive: true))
        damaged[.random(in: damaged.indices, using: &random)] = .random(in: 0...255, using: &random)
        let fixes = (decoder.feed(damaged) + decoder.finish()).fixes
        #expect(fixes.count == 6)
        for (n, fix) in fixes.enumerated() {
            #expect(abs(fix.latitude - latitude(ofEpoch: Double(n))) < 1e-9 && abs(fix.longitude - 9.6841) < 1e-9)
        }
    }
}

@Test func wildFieldsWithGoodChecksumsGiveOnlyValidValues() {
    var random = Seeded(4)
    let wild = [
        "", "-1", "nan", "inf", "1e9", String(repeating: "9", count: 400), "235960.999", "-.", "60", "V", "-00001",
        "999999",
    ]
    let text = (0..<4000).map { n in
        var fields = part(["RMC", "GGA", "GLL", "GNS", "GSA", "GST", "VTG", "ZDA", "GSV"][n % 9], n / 9 % 60).split(
            separator: ",", omittingEmptySubsequences: false)
        fields[.random(in: 1..<fields.count, using: &random)] = wild[.random(in: wild.indices, using: &random)][...]
        return sentence(fields.prefix(.random(in: 2...30, using: &random)).joined(separator: ","))
    }
    let fixes = decode(text.joined()).fixes
    #expect(fixes.count > 100)
    #expect(
        fixes.allSatisfy {
            $0.coordinate.isValid && $0.assumedAccuracy > 0 && (0..<360).contains($0.course ?? 0) && $0.speed ?? 0 >= 0
        })
}

@Test func eachTalkerHasItsOwnChecksumHabit() {
    func bare(_ epochs: Range<Int>) -> String { epochs.map { "$\(part("RMC", $0))\r\n" }.joined() }
    #expect(decode(bare(0..<6)).fixes.count == 6)
    #expect(decode(bare(0..<6).replacing("\r\n", with: "")).fixes.count == 6)
    #expect(
        decode(bare(0..<1) + stream(["RMC"], epochs: 1..<3) + bare(3..<9)).fixes.map(\.timestamp) == [
            noon + 1, noon + 2,
        ])
    #expect(decode(bare(0..<6).replacing("\n", with: "\n" + sentence("SDDPT,6.1,0.4"))).fixes.count == 6)
    #expect(decode(stream(["RMC"], epochs: 0..<3) + bare(3..<20)).fixes.last?.timestamp == noon + 19)
    #expect(decode(bare(0..<5) + "$GPRMC,120005.00,A,4718.1,N,009\r\n").fixes.count == 5)
}

@Test(arguments: [
    "\u{FEFF}", "2026-03-14 12:00:00 [gps] ", "\\s:a,c:1*00\\", "!AIVDM,1,1,,A,13u?etPv2,0*00\r\n", "$\u{0}$G*\r", "$$",
])
func whatSurroundsSentencesDoesNotMatter(prefix: String) {
    let reports = decode(stream(["RMC", "GGA"], epochs: 0..<4).replacing("$", with: prefix + "$"))
    #expect(reports.count == 4)
    expectWhole(reports.fixes, kinds: ["RMC", "GGA"], epochs: 0..<4, "")
}

@Test(arguments: [
    ("GPRMC,120000,D,4718.1,N,00941.0,E,0,0,140326,,", true),
    ("GPRMC,120000,A,4718.1,N,00941.0,E,0,0,140326,,,N", false),
    ("GPRMC,120000,A,4718.1,N,00941.0,E,0,0,140326,,,A,V", true),
    ("GPRMC,120000,A,4761.0,N,00941.0,E,0,0,140326,,", false),
    ("GPRMC,120000,A,4718.1,,00941.0,E,0,0,140326,,", false), ("GNGNS,120000,4718.1,N,00941.0,E,NNN,00,,,,,", false),
    ("PGRMC,120000,A,4718.1,N,00941.0,E,0,0,140326,,", false),
    ("IIGLL,4718.123456789012345678901234,N,00941,E,120000,A", true),
])
func whatIsAFix(body: String, isFix: Bool) { #expect(decode(sentence(body)).fixes.count == (isFix ? 1 : 0)) }

/// Each row has sentences, and what the last epoch gives: its date, time and whole degrees, or why it has no fix.
@Test(arguments: [
    ("GPRMC,120000,A,-4718.1,N,-00941.0,E,0,0,140326,,", "03-14T12:00:00 -47 -9"),
    ("GPRMC,120000,A,4718.1,North,00941.0,west,0,0,140326,,", "03-14T12:00:00 47 -9"),
    ("GPRMC,120000,A,4718.1,N,-00941.0,W,0,0,140326,,", "unreadable"),
    ("GPRMC,120000,A,47.3,N,-9.41,E,0,0,140326,,", "unreadable"),
    ("GPRMC,120000,A,4718.1,N/A,00941.0,E,0,0,140326,,", "unreadable"),
    ("GPRMC,120000,Data invalid,4718.1,N,00941.0,E,0,0,140326,,", "unreadable"),
    ("GPRMC,120000,A,4718.1,N,00941.0,E,0,0,140326,,,Estimated", "unreadable"),
    ("GPGGA,120000,4718.1,N,00941.0,E,GNSS Fix,08,1,0,M,,,,", "unreadable"),
    ("GNGNS,120000,4718.1,N,00941.0,E,No Fix,08,1,0,,,", "unreadable"),
    ("GPGGA,120000,4718.1,N,00941.0,E,,08,1,0,M,,,, GPGLL,4718.1,N,00941.0,E,120000,A", "03-14T12:00:00 47 9"),
    ("GPRMC,95955,A,4718.1,N,00941.0,E,0,0,10426,,", "04-01T09:59:55 47 9"),
    ("GPRMC,105.00,A,4718.1,N,00941.0,E,0,0,150326,,", "03-15T00:01:05 47 9"),
    ("GPGLL,4718.1,N,00941.0,E,235959,A GPRMC,0,A,4718.1,N,00941.0,E,0,0,150326,,", "03-15T00:00:00 47 9"),
    ("GPGLL,4718.1,N,00941.0,E,120000,A GPRMC,1200,A,4718.1,N,00941.0,E,0,0,150326,,", "03-14T12:00:00 47 9"),
    ("GPGGA,120000,0000.0,N,00000.0,E,1,08,1,0,M,,,,", "zeroPosition"),
    ("GPGGA,120000,0000.000,N,00000.000,E,1,08,1,0,M,,,, GPGLL,4718.1,N,00941.0,E,120000,A", "03-14T12:00:00 47 9"),
    ("GPGLL,0000.001,N,00000.0,E,120000,A GPGLL,0000.0,N,00000.0,E,120001,A", "03-14T12:00:01 0 0"),
    ("GPGGA,120000,0000.0,N,00000.0,E,0,00,,,M,,,,", "searching"),
])
func oddFieldsAreReadOrRefused(bodies: String, expected: String) {
    let text = bodies.replacing(" GP", with: "\nGP").split(separator: "\n").map { sentence(String($0)) }.joined()
    let epochs = decode(text).compactMap { report -> String? in
        if case .noFix(_, let cause) = report { return "\(cause)" }
        guard case .fix(let fix) = report else { return nil }
        return "\(fix.timestamp.description.dropFirst(5).prefix(14)) \(Int(fix.latitude)) \(Int(fix.longitude))"
    }
    #expect(epochs.last == expected)
}

/// Outside the attribute, where Swift 6.0 crashes on an interpolated string.
private let sentencesWithoutEpoch: [(String, NoFixCause?)] = [
    (sentence(part("RMC", 0)), .frozen), ("$\(part("RMC", 1))*00\r\n", .damaged),
    ("$\(part("RMC", 1))\r\n", .noChecksum), (sentence("GPRMC,,V,,,,,,,,,,N"), .searching),
    ("$\(part("GSV", 1))*00\r\n", nil),
]

@Test(arguments: sentencesWithoutEpoch)
func aPositionSentenceThatGivesNoEpochSaysWhy(text: String, cause: NoFixCause?) {
    let strays = decode(sentence(part("RMC", 0)) + text).filter { [$0].fixes.isEmpty }
    #expect(strays == (cause.map { [.stray($0)] } ?? []))
}

@Test func aVoidSentenceOverrulesTheEpochsOthers() {
    let void = sentence("GPGGA,120000.00,4718.1,N,00941.0,E,0,00,,,M,,M,,")
    #expect(decode(sentence(part("RMC", 0)) + void) == [.noFix(noon)])
}

@Test(arguments: [
    (
        [("235959", "310326"), ("000000", "310326"), ("000001", "010426")],
        ["03-31T23:59:59.000", "04-01T00:00:00.000", "04-01T00:00:01.000"]
    ),
    (
        [("235959", "300626"), ("235960", "300626"), ("000000", "010726")],
        ["06-30T23:59:59.000", "06-30T23:59:59.999", "07-01T00:00:00.000"]
    ),
    ([("235959", "311226"), ("000000", "")], ["12-31T23:59:59.000", "01-01T00:00:00.000"]),
])
func midnight(epochs: [(String, String)], expected: [String]) {
    let text = epochs.map { sentence("GPRMC,\($0),A,4718.1,N,00941.0,E,0,0,\($1),,") }.joined()
    #expect(decode(text).fixes.map { String($0.timestamp.description.dropFirst(5).dropLast()) } == expected)
}

@Test(arguments: [(1.0, 0.0, true), (2, 6.9, true), (1, 7.1, false), (0, 400, false)])
func rolloverIsUndoneOnlyNearTheSystemClock(eras: Double, daysOff: Double, isMoved: Bool) {
    let stated = noon + -(eras * 1024 * 7 + daysOff) * 86_400
    #expect(stated.correctingWeekRollover(systemTime: noon) == (isMoved ? noon + -daysOff * 86_400 : stated))
}

@Test(arguments: [(1.0, 1.0), (1, 0.5), (1, 0.2), (1, 0.01)])
func theAccuracyFromGSTHoldsTwoThirdsOfErrors(major: Double, minor: Double) throws {
    var random = Seeded(5)
    let radius = try #require(ErrorEstimate(deviations: major, minor, vertical: nil).horizontal)
    let held = (0..<20_000).count { _ in
        let (x, y) = (random.normal() * major, random.normal() * minor)
        return x * x + y * y <= radius * radius
    }
    #expect((0.66...0.71).contains(Double(held) / 20_000))
}

@Test(
    arguments: [
        ("HEHDT,331.5,T", nil, 331.5), ("GNTHS,10.5,A", nil, 10.5), ("GNTHS,10.5,V", nil, nil), ("HCHDM,5,M", 5, nil),
        ("HCHDG,1.0,2.0,W,3.5,E", 359, 2.5), ("HCHDG,90,,,,", 90, nil), ("HEHDT,,T", nil, nil),
        ("HEHDT,361,T", nil, nil),
    ] as [(String, Double?, Double?)])
func headingSentences(body: String, magnetic: Double?, trueHeading: Double?) {
    let heading = ReceiverHeading(magneticHeading: magnetic, trueHeading: trueHeading)
    #expect(decode(sentence(body)) == (magnetic ?? trueHeading == nil ? [] : [.heading(heading)]))
}

@Test func theSkyJoinsSystemsAndSignals() throws {
    let cycle = [
        "GNGSA,A,3,01,,,,,,,,,,,,2,1,1,1", "GNGSA,A,3,70,,,,,,,,,,,,2,1,1,2", "GPGSV,1,1,02,01,40,083,30,02,10,100,,1",
        "GPGSV,1,1,01,01,40,083,46,6", "GLGSV,1,1,01,70,17,308,20,1",
    ]
    let reports = decode((cycle + cycle + cycle).map { sentence($0) }.joined())
    #expect(reports.count == 3)
    guard case .satellites(let sky) = try #require(reports.last) else { return #expect(Bool(false)) }
    #expect(
        sky.map { "\($0.system) \($0.id) \($0.snr ?? 0) \($0.used)" } == [
            "gps 1 46.0 true", "gps 2 0.0 false", "glonass 6 20.0 true",
        ])
}

@Test(arguments: 0..<16) func onlyTextMayStandAtAnyPlaceOfASentence(place: Int) {
    for byte in UInt8.min ... .max {
        var body = Array("GPTXT,0123456789ABCDEFGHIJKLMN".utf8)
        body[8 + place] = byte
        let sum = body.reduce(0, ^)
        let bytes: [UInt8] = [UInt8(ascii: "$")] + body + Array(((sum < 16 ? "*0" : "*") + String(sum, radix: 16)).utf8)
        var (decoder, reports) = (NMEADecoder(isLive: true), [ReceiverReport]())
        bytes.withUnsafeBufferPointer { _ = decoder.consume($0, now: at(0), to: &reports) }
        let isText = (0x20..<0x7F).contains(byte) && !"$!*\\".utf8.contains(byte)
        #expect(decoder.counts.sentences == (isText ? 1 : 0), "\(byte)")
    }
}
