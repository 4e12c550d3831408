import FoundationEssentials
import Geodesy
import Glibc
import LocationModel
import LocationProtocol
import LocationSupport
import Surroundings
import Testing

private func scan(_ levels: [Int: Int]) -> Scan { Scan(levels.map { Hearing(MACAddress(bits: Int64($0)), level: $1) }) }

private func withFile(_ work: (String) throws -> Void) throws {
    let folder = FileManager.default.temporaryDirectory.appending(
        path: "locationd-\(UInt64.random(in: 0...UInt64.max))")
    try FileManager.default.createDirectory(at: folder, withIntermediateDirectories: false)
    defer { try? FileManager.default.removeItem(at: folder) }
    try work(folder.path + "/learned.db")
}

/// A street with an access point every 15 m, heard with noise and fading.
private func street(east: Double, using random: inout Seeded) -> Scan {
    var levels: [Int: Int] = [:]
    for number in Int(east / 15) - 8...Int(east / 15) + 8 {
        let level = -35 - 30 * log10(hypot(Double(number) * 15 - east, 6)) + 4 * random.normal()
        if level > -92 { levels[number + 1000] = Int(level) }
    }
    return scan(levels)
}

@Test(
    arguments: [
        ("00:11:22:AA:bb:cc", "Cafe", true), ("00-11-22-aa-bb-cc", nil, true), ("0011.22aa.bbcc", "nomap", true),
        ("001122aabbcc", "a_nomap_b", true), ("02:11:22:aa:bb:cc", "Cafe", false), ("01:11:22:aa:bb:cc", "Cafe", false),
        ("00:00:00:00:00:00", "Cafe", false), ("00:11:22:aa:bb:cc", "", false), ("00:11:22:aa:bb:cc", "\0\0", false),
        ("00:11:22:aa:bb:cc", "Cafe_NoMap", false), ("00:11:22:aa:bb", "Cafe", false),
        ("00:11:22:aa:bb:cc:dd", nil, false),
    ] as [(String, String?, Bool)])
func whichAccessPointsAreUsed(address: String, name: String?, expected: Bool) {
    let hearing = MACAddress(address).flatMap { Hearing(usable: $0, name: name.map { Array($0.utf8) }, level: -60) }
    #expect(hearing?.address.description == (expected ? "00:11:22:aa:bb:cc" : nil))
}

@Test(arguments: [
    (#""latitude":1,"longitude":2,"Floor":3"#, "Floor"), (#""latitude":1,"longitude":2,"floor":"3""#, "floor"),
    (#""lat":1,"lng":2"#, "latitude"), (#""latitude":91,"longitude":2"#, "latitude"),
    (#""latitude":0,"longitude":0"#, "both 0"), (#""latitude":1,"longitude":2,"accuracy":-1"#, "accuracy"),
])
func aBadPositionIsNamed(members: String, named: String) {
    let line = Array((#"{"wifiAccessPoints":[],"position":{"# + members + "}}").utf8)
    #expect { try ScanLine(line) } throws: { "\($0)".contains(named) }
}

@Test(arguments: 1...3) func aLearnedStreetIsFoundAgainWithinItsAccuracy(seed: Int) throws {
    try withFile { path in
        let store = try WiFiStore(path: path, limitInBytes: 1 << 24)
        var random = Seeded(seed)
        for east in stride(from: 0.0, to: 900, by: 6) {
            try store.learn(
                street(east: east, using: &random), at: Spot(home.offset(east: east), accuracy: 4), time: noon)
        }
        var within = 0
        for _ in 0..<100 {
            let east = random.uniform(0...900)
            let spot = try #require(try store.place(street(east: east, using: &random))).spot
            let error = spot.coordinate.distance(to: home.offset(east: east))
            #expect(error < 3 * spot.accuracy && spot.accuracy < 25)
            if error <= spot.accuracy { within += 1 }
        }
        #expect(within >= 68)
        let beyond = try store.place(street(east: 1000, using: &random))
        #expect(beyond == nil)
    }
}

@Test func aRouterThatHasNotBeenSeenToTravelDoesNotTakeItsPlaceAlong() throws {
    try withFile { path in
        let store = try WiFiStore(path: path, limitInBytes: 1 << 24)
        try store.learn(
            scan([1: -35, 2: -38, 3: -75, 4: -80, 5: -82, 6: -85]), at: Spot(home, accuracy: 4), time: noon)
        for elsewhere in [
            [1: -35, 2: -38], [1: -35, 2: -38, 7: -70], [1: -35, 2: -38, 3: -75, 7: -70, 8: -80, 9: -80],
        ] {
            let match = try store.place(scan(elsewhere))
            #expect(match == nil)
        }
    }
}

@Test(arguments: [(500.0, false), (520.0, true)])
func whenAnAccessPointHasMoved(metres: Double, expected: Bool) {
    let there = Spot(home.offset(east: metres), accuracy: 4)
    let moved = Whereabouts(Spot(home, accuracy: 4)).heard(at: there, time: noon)
    #expect((moved.movedAt != nil) == expected)
    #expect(moved.heard(at: there, time: noon + 29 * 86_400) == moved)
    #expect(moved.heard(at: there, time: noon + 30 * 86_400).movedAt == nil)
}

@Test func theStoreKeepsItsSizeAndItsSurvey() throws {
    try withFile { path in
        let store = try WiFiStore(path: path, limitInBytes: 200_000)
        var random = Seeded(1)
        _ = try store.mark(scan([1: -50, 2: -60, 3: -70]), at: Spot(home, accuracy: 1, floor: 2), time: noon)
        for east in stride(from: 0.0, to: 40_000, by: 40) {
            try store.learn(
                street(east: east, using: &random), at: Spot(home.offset(east: east), accuracy: 4), time: noon)
        }
        let scans = [
            scan([1: -50, 2: -60, 3: -70]), street(east: 0, using: &random), street(east: 39_960, using: &random),
        ]
        let found = try scans.map { try store.place($0) != nil }
        #expect(found == [true, false, true])
        _ = try store.erase(within: (home.offset(east: -9000), 1))
        let size = try Data(contentsOf: URL(filePath: path)).count
        #expect(size < 220_000)
    }
}

@Test func aMachineAtRestStopsWriting() throws {
    try withFile { path in
        let store = try WiFiStore(path: path, limitInBytes: 1 << 24)
        var random = Seeded(1)
        for _ in 0..<200 { try store.learn(street(east: 0, using: &random), at: Spot(home, accuracy: 4), time: noon) }
        let samples = try store.transmitters(after: nil, limit: 100).map(\.samples).max()
        #expect((1...3).contains(samples ?? 0))
    }
}

@Test func aFileThatIsNotOursIsRefusedAndLeftAlone() throws {
    try withFile { path in
        _ = try CellStore(path: path)
        #expect(throws: Failure.self) { try WiFiStore(path: path, limitInBytes: 1 << 20) }
        let text = Data(String(repeating: "no database ", count: 100).utf8)
        try text.write(to: URL(filePath: path))
        #expect { try WiFiStore(path: path, limitInBytes: 1 << 20) } throws: { "\($0)".contains("move the file away") }
        let kept = try Data(contentsOf: URL(filePath: path))
        #expect(kept == text)
    }
}

@Test(
    arguments: [
        ("310,260,8BE3,2BAF", "310-260-35811-11183"), ("262,02,FFFE,1A,B5D1", "262-2-46545-26"),
        ("262,02,1,1A,0", "262-2-1-26"),
        ("262,02,0,0,0", nil), ("262,02,1,FFFFFFFF,0", nil), ("262,02,1", nil), ("262,02,G,1", nil), ("", nil),
    ] as [(String, String?)])
func cellsAsModemManagerWritesThem(text: String, name: String?) { #expect(Cell(modemManager: text)?.name == name) }

@Test func aCellIsTheMeanOfWhereItServedAndTheOldestGo() throws {
    try withFile { path in
        let store = try CellStore(path: path, limit: 2)
        let cells = (1...3).compactMap { Cell(modemManager: "262,02,1,\($0)") }
        for cell in cells { try store.learn(cell, at: home, time: noon) }
        for east in [10.0, 20, 4000, 8000] { try store.learn(cells[2], at: home.offset(east: east), time: noon) }
        let spots = try cells.map { try store.coverage(of: $0)?.spot }
        #expect(spots.map { $0?.accuracy.rounded() } == [nil, 3000, 4246])
        #expect(spots[2]?.coordinate.distance(to: home.offset(east: 4000)) ?? .infinity < 5)
    }
}

@Test func onlyASentenceThatIsNewGivesAFix() {
    func gga(_ time: Int, _ talker: String = "GP") -> String {
        sentence("\(talker)GGA,\(time).00,4718.762,N,00941.046,E,1,08,1.0,400.0,M,47.0,M,,")
    }
    func rmc(_ time: Int, _ status: String = "A") -> String {
        sentence("GPRMC,\(time).00,\(status),4718.762,N,00941.046,E,0.0,,140326,,")
    }
    var sentences = ModemSentences()
    let looks = [
        gga(120000) + rmc(120000), rmc(120001) + gga(120001), rmc(120001) + gga(120001), gga(120002) + rmc(120001),
        gga(120002) + rmc(120003, "V"), rmc(120004) + gga(115900, "GN") + gga(120004), "",
    ]
    #expect(
        looks.map { sentences.newFix(in: $0, now: at(5)).map { $0.timestamp - noon } } == [nil, 1, nil, 2, nil, 4, nil])
}

@Test(
    arguments: [
        ("standard", "serial:/a", 25, 0, true), ("standard", "serial:/a", 26, 0, false),
        ("wifi", "provider:wifi", 5, 0, false),
        ("deadReckoning", "serial:/a", 5, 0, false), ("simulated", "fixed", 1, 0, false),
        ("simulated", "provider:simulate", 1, 0, false), ("standard", "replay:a", 5, 0, false),
        ("standard", "provider:modem", 5, 100, true), ("standard", "serial:/a", 5, 200, false),
    ] as [(String, String, Double, Double, Bool)])
func whichFixesTeach(quality: String, source: String, accuracy: Double, jump: Double, expected: Bool) {
    var reference = ReferenceFix(takesReplays: false)
    for second in [0.0, 1] {
        var location = fix(at: second, east: second * jump, accuracy: accuracy).location
        (location.quality, location.source) = (Location.Quality(rawValue: quality), source)
        reference.note(location, now: at(second).uptime)
    }
    #expect((reference.place(at: at(3.5).uptime) != nil) == expected)
    #expect(reference.place(at: at(3.6).uptime) == nil)
}

@Test func theJoinedNetworkDoesNotMakeAnOldScanNew() {
    let ages = [0.1, 20, 24, 45]
    let entries = ages.enumerated().map { (hearing: Hearing(MACAddress(bits: Int64($0)), level: -60), age: $1) }
    let cache = RadioCache(entries)
    #expect(cache.age == 20)
    #expect(cache.scan.hearings.count == 3)
    #expect(RadioCache(entries, afterScanOf: 5).scan.hearings.count == 1)
}

@Test(
    arguments: [(false, nil, false, nil), (true, nil, false, 8), (true, nil, true, 60), (true, 100, true, 20)]
        as [(Bool, Double?, Bool, Double?)])
func howOftenTheRadioScans(wanted: Bool, accuracy: Double?, isOutdone: Bool, expected: Double?) {
    #expect(
        ScanPace(ProviderDemand(wanted: wanted, desiredAccuracy: accuracy), isOutdone: isOutdone).interval == expected)
}
