import Geodesy
import Glibc
import LocationModel
import LocationSupport
import Motion
import Positioning
import Testing

@testable import Geofencing

/// Drives a monitor with fixes given as metres east and north of a centre.
private struct Drive {
    var monitor = RegionMonitor()
    var estimator = MotionEstimator()
    var cadence = FixCadence()
    var clock = 0.0
    var center = home
    var events: [RegionEvent] = []
    var position = SIMD2<Double>.zero

    init(from east: Double = 0, center: Coordinate = home, _ regions: Region...) throws {
        (self.center, position.x) = (center, east)
        for region in regions { _ = monitor.add(region, boundary: try Boundary(region.shape)) }
    }

    var kinds: [String] { events.map { "\($0.event)\($0.initial == true ? "*" : "")" } }

    mutating func fix(
        error: SIMD2<Double> = .zero, velocity: SIMD2<Double> = .zero, accuracy: Double? = 3.6,
        quality: Location.Quality = .standard
    ) {
        var location = Location(
            timestamp: noon + clock, coordinate: center.offset(east: position.x + error.x, north: position.y + error.y))
        (location.horizontalAccuracy, location.quality, location.speed) = (accuracy, quality, velocity.length)
        location.course = velocity == .zero ? nil : atan2(velocity.x, velocity.y).degrees.compassDegrees
        let arrival = Uptime(seconds: clock)
        let fix = Fix(
            location: location, arrival: arrival, continuesPath: cadence.note(location.timestamp, at: arrival))
        if let step = estimator.step(to: fix) { events += monitor.process(step).filter(\.isWanted).map(\.event) }
        clock += 1
    }

    mutating func stay(
        _ seconds: Int, error: SIMD2<Double> = .zero, accuracy: Double? = 3.6, quality: Location.Quality = .standard
    ) {
        for _ in 0..<seconds { fix(error: error, accuracy: accuracy, quality: quality) }
    }

    mutating func go(to east: Double, speed: Double, accuracy: Double? = 3.6) {
        let velocity = SIMD2(east > position.x ? speed : -speed, 0)
        while (east - position.x) * velocity.x > 0 {
            position += velocity
            fix(velocity: velocity, accuracy: accuracy)
        }
    }
}

private func circle(_ radius: Double, name: String = "r", east: Double = 0, _ change: (inout Region) -> Void = { _ in })
    -> Region
{
    var region = Region(identifier: name, center: home.offset(east: east), radius: radius)
    change(&region)
    return region
}

private func polygon(_ rings: [(Double, Double)]...) -> Polygon {
    Polygon(rings: rings.map { ($0 + $0.prefix(1)).map { Coordinate(latitude: $1, longitude: $0) } })
}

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

@Test(arguments: [(30.0, 35), (70, 10), (200, 4), (5e6, 4)])
func aReflectionThatLastsGivesNoEvent(size: Double, seconds: Int) throws {
    var drive = try Drive(from: 30, circle(40))
    drive.stay(10)
    drive.stay(seconds, error: SIMD2(size, 0))
    drive.stay(20)
    #expect(drive.kinds == ["enter*"])
}

@Test(arguments: [(55.0, 40.0), (70, 12), (200, 4)])
func aJumpThatStaysIsBelieved(size: Double, delay: Double) throws {
    var drive = try Drive(circle(40))
    drive.stay(10)
    drive.stay(50, error: SIMD2(size, 0))
    #expect(drive.kinds == ["enter*", "exit"])
    #expect(drive.events.last?.location.timestamp == noon + (10 + delay))
}

@Test(arguments: [(8.5, ["enter*"]), (9.5, ["enter*", "exit"])])
func theMarginIsWiderAtAStandstill(past: Double, expected: [String]) throws {
    var drive = try Drive(circle(40))
    drive.stay(10)
    drive.go(to: 40 + past, speed: 0.25)
    drive.stay(60)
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

@Test(
    arguments: [
        ([polygon([(179, -1), (-179, -1), (-179, 1), (179, 1)])], (180.0, 0.0), (0.0, 0.0)),
        ([polygon([(179, -1), (181, -1), (181, 1), (179, 1)])], (-179.5, 0), (178, 0)),
        (
            [
                polygon([(179, -1), (180, -1), (180, 1), (179, 1)]),
                polygon([(-180, -1), (-179, -1), (-179, 1), (-180, 1)]),
            ], (-180, 0), (0, 0)
        ),
        (
            [
                polygon(
                    [(179, -1), (-179, -1), (-179, 1), (179, 1)],
                    [(-179.8, -0.5), (-179.2, -0.5), (-179.2, 0.5), (-179.8, 0.5)])
            ], (179.5, 0), (-179.5, 0)
        ),
        ([polygon([(0, 80), (120, 80), (-120, 80)])], (0, 90), (0, 79)),
        ([polygon([(0, -80), (-120, -80), (120, -80)])], (0, -85), (60, 85)),
        ([polygon([(-180, -90), (180, -90), (180, -70), (-180, -70)])], (180, -89.9999), (0, -69)),
        ([polygon([(0, 0), (1, 0), (1, 1), (0, 1)]), polygon([(1, 0), (2, 0), (2, 1), (1, 1)])], (1, 0.5), (3, 0.5)),
    ] as [([Polygon], (Double, Double), (Double, Double))])
func cutsAndPolesAreNoBoundary(polygons: [Polygon], inside: (Double, Double), outside: (Double, Double)) throws {
    for shape in [polygons, polygons.map { Polygon(rings: $0.rings.map { $0.reversed() }) }] {
        let boundary = try Boundary(.polygons(shape))
        #expect(boundary.depth(at: Coordinate(latitude: inside.1, longitude: inside.0), limit: 1000) == 1000)
        #expect(boundary.depth(at: Coordinate(latitude: outside.1, longitude: outside.0), limit: 1000) == -1000)
    }
}

@Test(arguments: [0.0, 47, 78, -89])
func aRoundPolygonMeasuresLikeItsCircle(latitude: Double) throws {
    var random = Seeded(6)
    let center = Coordinate(latitude: latitude, longitude: 179.9999)
    let ring = (0...720).map { center.moved(200, toward: Double($0 % 720) / 2) }
    let boundary = try Boundary(.polygons([Polygon(rings: [ring])]))
    for _ in 0..<100 {
        let distance = random.uniform(100...300)
        let depth = boundary.depth(at: center.moved(distance, toward: random.uniform(0...360)), limit: 1000)
        #expect(abs(depth - (200 - distance)) < 0.01 * abs(depth) + 0.01)
    }
}

@Test func aRingThatCrossesItselfIsRefusedUntilRepaired() throws {
    let bowTie = [polygon([(0, 0), (2, 2), (2, 0), (0, 2)])]
    #expect(throws: LocationError.self) { try Boundary(.polygons(bowTie)) }
    let boundary = try Boundary(.polygons(#require(Polygon.repaired(bowTie))))
    #expect([0.2, 1.8].map { boundary.depth(at: Coordinate(latitude: 1, longitude: $0), limit: 9) } == [9, 9])
}

@Test(arguments: [home, Coordinate(latitude: -17, longitude: 180), Coordinate(latitude: 89.99, longitude: 0)])
func theIndexFindsWhatAScanFinds(center: Coordinate) {
    var (random, index, boxes) = (Seeded(7), RegionIndex(), [Int: Box]())
    func anyBox(upTo size: Double) -> Box {
        Box(
            around: center.moved(random.uniform(0...5000), toward: random.uniform(0...360)),
            radius: pow(10, random.uniform(0...size)))
    }
    for slot in 0..<1500 {
        let box = anyBox(upTo: slot % 50 == 0 ? 7.3 : 3)
        boxes[slot] = box
        index.insert(slot, box: box)
        if slot % 3 == 2, let removed = boxes.removeValue(forKey: slot / 2) { index.remove(slot / 2, box: removed) }
    }
    for _ in 0..<100 {
        let query = anyBox(upTo: 3)
        var found: [Int] = []
        index.forEach(touching: query) { found.append($0) }
        #expect(found.sorted() == boxes.filter { $0.value.touches(query) }.keys.sorted())
    }
}
