import Geofencing
import LocationModel
import Testing

@Test(arguments: [3.0, 5, 8, 15, 30], [15.0, 100])
func aClearCrossingIsReportedInFiveSecondsWithItsOwnTime(speed: Double, radius: Double) throws {
    var drive = try Drive(from: -300.7, circle(radius))
    drive.stay(1)
    drive.go(to: 300, speed: speed)
    #expect(drive.kinds == ["enter", "exit"])
    for (event, distance) in zip(drive.events, [300.7 - radius, 300.7 + radius]) {
        #expect(abs((event.timestamp - noon) - distance / speed) < 0.02)
        #expect(event.location.timestamp - event.timestamp <= 5)
    }
}

@Test(arguments: [3.6, 6, nil])
func aSmallRegionWorksOnFoot(accuracy: Double?) throws {
    var drive = try Drive(from: -80, circle(15))
    drive.go(to: 80, speed: 1.4, accuracy: accuracy)
    #expect(drive.kinds == ["enter", "exit"])
}

@Test(arguments: [(30.0, 280), (70, 10), (200, 4), (5e6, 4)])
func aReflectionThatLastsGivesNoEvent(size: Double, seconds: Int) throws {
    var drive = try Drive(from: 30, circle(40))
    drive.stay(60)
    drive.stay(seconds, error: SIMD2(size, 0))
    drive.stay(20)
    #expect(drive.kinds == ["enter*"])
}

@Test func strayFixesDoNotShortenAReflection() throws {
    var drive = try Drive(from: 30, circle(40))
    drive.stay(60)
    for second in 1...200 { drive.fix(error: SIMD2(second % 10 == 0 ? 700 : 30, 0)) }
    #expect(drive.kinds == ["enter*"])
}

/// The first is nearly at the end of its life, or the two come to more than one can.
@Test(arguments: [(8.0, 290, 45.0), (57, 40, 100)])
func aReflectionOnTopOfAnotherHasItsOwnLife(first: Double, seconds: Int, both: Double) throws {
    var drive = try Drive(from: 25, circle(40))
    drive.stay(600)
    drive.stay(seconds, error: SIMD2(first, 0))
    drive.stay(200, error: SIMD2(both, 0))
    drive.stay(20)
    #expect(drive.kinds == ["enter*"])
}

@Test(arguments: [(55.0, 300.0...310), (70, 12...14), (200, 4...5)])
func aJumpThatStaysIsBelieved(size: Double, delay: ClosedRange<Double>) throws {
    var drive = try Drive(circle(40))
    drive.stay(60)
    drive.stay(320, error: SIMD2(size, 0))
    #expect(drive.kinds == ["enter*", "exit"])
    #expect(delay.contains(try #require(drive.events.last).location.timestamp - (noon + 60)))
}

/// The margin is 6.3 m at this accuracy.
@Test(arguments: [
    (6, 600, ["enter*"]), (7, 10, ["enter*"]), (7, 60, ["enter*", "exit"]), (10, 1, ["enter*", "exit"]),
])
func theLessAFixIsPastTheMarginTheLongerItMustStay(past: Double, seconds: Int, expected: [String]) throws {
    var drive = try Drive(circle(40))
    drive.stay(10)
    drive.go(to: 40 + past, speed: 0.25)
    drive.stay(seconds)
    #expect(drive.kinds == expected)
}

@Test func poorFixesAndDeadReckoningDecideNothing() throws {
    var drive = try Drive(circle(40))
    drive.stay(10)
    drive.stay(60, error: SIMD2(100, 0), accuracy: 40)
    drive.stay(60, error: SIMD2(900, 0), quality: .deadReckoning)
    drive.stay(10)
    #expect(drive.kinds == ["enter*"])
}

@Test func aStrayFixAcrossARegionIsNoPass() throws {
    var drive = try Drive(from: -60, circle(30))
    drive.stay(10)
    drive.stay(1, error: SIMD2(120, 0))
    drive.stay(10)
    drive.stay(1, error: SIMD2(60, 0))
    drive.stay(10)
    #expect(drive.kinds == [])
}

@Test func aStrayFixBesideTheRoadIsNoPass() throws {
    var drive = try Drive(from: -300, circle(15))
    drive.position.y = 45
    drive.go(to: -30, speed: 30)
    drive.position.x = 0
    drive.fix(error: SIMD2(0, -45), velocity: SIMD2(30, 0))
    drive.go(to: 300, speed: 30)
    #expect(drive.kinds == [])
}

@Test func noPassIsInventedAcrossAGap() throws {
    var drive = try Drive(from: -600, circle(30))
    drive.go(to: -200, speed: 20)
    (drive.clock, drive.position.x) = (drive.clock + 20, 200)
    drive.go(to: 600, speed: 20)
    #expect(drive.kinds == [])
}

@Test func aStrayFirstFixMakesNoLiveCrossing() throws {
    var drive = try Drive(circle(40))
    drive.stay(1, error: SIMD2(300, 0))
    drive.stay(20)
    #expect(drive.kinds == ["enter*"])
}

@Test(arguments: 0..<10)
func aDraggingAnchorGivesOneExit(seed: Int) throws {
    var (random, drive, error) = (Seeded(seed), try Drive(circle(40)), SIMD2<Double>.zero)
    for _ in 0..<2000 {
        error = error * 0.98 + SIMD2(random.normal(), random.normal()) * 0.47
        drive.position.x += 0.04
        drive.fix(error: error)
        if drive.events.count == 1 { #expect(drive.position.x < 57) }
    }
    #expect(drive.kinds == ["enter*", "exit"])
}

@Test func withBothZeroTheFirstFixAcrossDecides() throws {
    var drive = try Drive(from: -1.05, circle(1) { ($0.margin, $0.confirmTime) = (0, 0) })
    for east in [-1.05, -0.99, -1.01] {
        drive.position.x = east
        drive.fix(accuracy: 0.02)
    }
    #expect(drive.kinds == ["enter", "exit"])
    #expect(drive.events.map(\.location.timestamp) == [noon + 1, noon + 2])
}

@Test(arguments: [(9, [String]()), (14, ["enter", "exit"])])
func confirmTimeIsHowLongAFixMustStay(seconds: Int, expected: [String]) throws {
    var drive = try Drive(from: -60, circle(20) { ($0.margin, $0.confirmTime) = (5, 15) })
    drive.go(to: 0, speed: 10)
    drive.stay(seconds)
    drive.go(to: 300, speed: 10)
    #expect(drive.kinds == expected)
}

@Test func theExitComesBeforeTheEntry() throws {
    var drive = try Drive(circle(100, name: "a", east: 190), circle(100, name: "b"))
    drive.stay(5)
    drive.stay(10, error: SIMD2(190, 0))
    #expect(drive.events.map { "\($0.event) \($0.identifier)" } == ["enter b", "exit b", "enter a"])
}

@Test func dwellComesOnceForEachStayAndSilentCrossingsStillCount() throws {
    var drive = try Drive(from: -200, circle(50) { ($0.dwellTime, $0.notifyOnEntry) = (60, false) })
    for stay in [200, 30] {
        drive.go(to: 0, speed: 10)
        drive.stay(stay)
        drive.go(to: -200, speed: 10)
    }
    #expect(drive.kinds == ["dwell", "exit", "exit"])
    #expect(abs((drive.events[0].timestamp - noon) - 74) < 0.02)
}

@Test(arguments: [(0, true), (39, true), (43, true), (45, false)] as [(Double, Bool)], [false, true])
func aRegionThatIsAddedInsideOrWithinTheAccuracyIsArmed(start: (east: Double, isArmed: Bool), isFirst: Bool) throws {
    var drive = try Drive(from: start.east)
    if !isFirst { drive.stay(20) }
    try drive.add(circle(40))
    drive.stay(isFirst ? 4 : 1)
    #expect(drive.kinds == (start.isArmed ? ["enter*"] : []))
    drive.go(to: 200, speed: 1)
    #expect(drive.kinds == (start.isArmed ? ["enter*", "exit"] : []))
}

@Test(arguments: [1.0, 5, 600])
func anEntryThatIsOwedComesBeforeItsExit(secondsToNextFix: Double) throws {
    var drive = try Drive(from: 35)
    drive.stay(20)
    try drive.add(circle(40) { $0.confirmTime = 0 })
    (drive.clock, drive.position.x) = (drive.clock + secondsToNextFix - 1, 35 + 15 * secondsToNextFix)
    drive.go(to: drive.position.x + 300, speed: 15)
    #expect(drive.kinds == ["enter*", "exit"])
    #expect(drive.events.map(\.timestamp) == drive.events.map(\.timestamp).sorted())
}

@Test(arguments: [(2.0, "enter"), (60, "enter*")])
func anEntryThatFellInAGapIsInitial(gap: Double, expected: String) throws {
    var drive = try Drive(from: -100, circle(40))
    drive.go(to: -45, speed: 5)
    (drive.clock, drive.position.x) = (drive.clock + gap, -35)
    drive.go(to: 0, speed: 5)
    drive.stay(10)
    #expect(drive.kinds == [expected])
}

@Test(arguments: [2, 3], [(Location.Quality.deadReckoning, 20.0), (.standard, 120), (.standard, 24)])
func spoiledEpochsDoNotKeepGoodOnesFromAnExit(every: Int, spoiled: (quality: Location.Quality, accuracy: Double)) throws
{
    var drive = try Drive(circle(40))
    drive.stay(20)
    for second in 1...60 {
        drive.position.x += 1
        let (quality, accuracy) = second % every == 0 ? spoiled : (.standard, 3.6)
        drive.fix(velocity: SIMD2(1, 0), accuracy: accuracy, quality: quality)
    }
    #expect(drive.kinds == ["enter*", "exit"])
}

@Test func aMowerThatCrossesASmallHoleLeavesAndEnters() throws {
    func square(_ half: Double) -> [Coordinate] {
        [(-1, -1), (1, -1), (1, 1), (-1, 1), (-1, -1)].map { home.offset(east: $0 * half, north: $1 * half) }
    }
    let lawn = Region(identifier: "lawn", polygons: [Polygon(rings: [square(20), square(0.5)])])
    var drive = try Drive(from: -5.1, lawn)
    for _ in 0..<20 {
        drive.position.x += 0.5
        drive.fix(velocity: SIMD2(0.5, 0), accuracy: 0.02, quality: .rtkFixed)
    }
    #expect(drive.kinds == ["enter*", "exit", "enter"])
}

/// A letter is one second: a near fix, a far one, or a stray that lies far in another direction.
@Test(arguments: [
    ("nnnnnnnnnnnn", false), ("fnnnnnnnnnnn", false), ("fnnnnsnnnnnn", false), ("fnfnfnfnfnfn", true),
    ("fnnnnfnnnnnn", true), ("fnnnnf", true), ("fnnnnfnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnn", false),
])
func farFixesThatGiveNoEventMakeOneOverdue(fixes: String, isOverdue: Bool) throws {
    var drive = try Drive(circle(40))
    drive.stay(60)
    for letter in fixes { drive.fix(error: letter == "f" ? SIMD2(200, 0) : letter == "s" ? SIMD2(0, 900) : .zero) }
    #expect(drive.kinds == ["enter*"])
    #expect((drive.monitor.timeLeft ?? 1 <= 0) == isOverdue)
}

@Test func fixesThatOneRegionIgnoresStarveOnlyThatRegion() throws {
    var drive = try Drive(circle(40) { $0.requiredAccuracy = 5 })
    drive.stay(20)
    drive.go(to: 400, speed: 10, accuracy: 8)
    #expect(drive.kinds == ["enter*"] && drive.monitor.starved == [0] && drive.monitor.timeLeft == nil)
    drive.stay(10)
    #expect(drive.kinds == ["enter*", "exit"] && drive.monitor.starved.isEmpty)
}

@Test(arguments: [false, true])
func aRegionThatIsAddedUnderFixesThatItIgnoresIsArmed(isFirst: Bool) throws {
    var drive = try Drive()
    if !isFirst { drive.stay(20, accuracy: 15) }
    try drive.add(circle(40) { $0.requiredAccuracy = 10 })
    drive.stay(20, accuracy: 15)
    #expect(drive.kinds == [] && drive.monitor.state(of: 0) == .unknown)
    drive.go(to: 400, speed: 10, accuracy: 15)
    #expect(drive.kinds == [] && drive.monitor.starved == [0])
    drive.stay(10)
    #expect(drive.kinds == ["enter*", "exit"])
}

@Test(arguments: [(0.0, ["enter*", "enter*", "exit"]), (-500.0, ["enter*"])])
func aRegionThatIsReshapedWhileItIsBeingLeftOwesTheExit(east: Double, expected: [String]) throws {
    var drive = try Drive(circle(40))
    drive.stay(20)
    drive.go(to: 45, speed: 0.5)
    let (exit, region) = (drive.monitor.unconfirmedExit(of: 0), circle(38, east: east))
    drive.monitor.remove(0)
    _ = drive.monitor.add(region, boundary: try Boundary(region.shape), unconfirmedExit: exit)
    drive.go(to: 200, speed: 0.5)
    #expect(drive.kinds == expected)
}

@Test(arguments: [5, 20, 600], [5.0, 10, 30])
func aSpeedThatIsStuckNearZeroGivesAnExitOrMakesItOverdue(rest: Int, speed: Double) throws {
    var drive = try Drive(circle(40))
    for _ in 0..<rest { drive.fix(velocity: SIMD2(0.01, 0)) }
    while drive.position.x < 170 + 9 * speed {
        drive.position.x += speed
        drive.fix(velocity: SIMD2(0.01, 0))
    }
    // Soon after a start, the steps are taken for wander.
    #expect(drive.kinds == ["enter*", "exit"] || (rest < 600 && drive.monitor.timeLeft ?? 1 <= 0))
}

@Test func anEpochThatLosesItsAccuracyIsAsPoorAsTheOnesBefore() throws {
    var drive = try Drive()
    drive.stay(100, accuracy: 31)
    drive.stay(2, accuracy: nil)
    #expect(drive.accuracy == 31)
}
