import LocationModel
import LocationSupport
import Motion
import Positioning
import Testing

/// A degree of longitude on the equator is 2π × 6,378,137 m / 360, so these distances need no geodesy.
private func equator(_ east: Double) -> Coordinate { Coordinate(latitude: 0, longitude: east / 111_319.490_793) }

/// Gives fixes on the equator to both detectors. Times are seconds after noon, and places are metres east.
private struct Journey {
    var estimator = MotionEstimator()
    var visits = VisitDetector(rest: nil)
    var changes = SignificantChangeDetector(origin: equator(0))
    var visitEvents: [String] = []
    var changeTimes: [Double] = []

    /// Has come to rest at 0 m, at 0 s.
    static func resting(accuracy: Double? = 5) -> Journey {
        var journey = Journey()
        for time in [0.0, 2] { journey.fix(time, east: 0, accuracy: accuracy) }
        return journey
    }

    /// Has stayed there long enough for a visit, whose arrival is left out of the events.
    static func visiting() -> Journey {
        var journey = resting()
        journey.fix(300, east: 0)
        journey.visitEvents = []
        return journey
    }

    mutating func fix(_ time: Double, east: Double, speed: Double? = 0, accuracy: Double? = 5, afterGap: Bool = false) {
        var location = Location(timestamp: noon + time, coordinate: equator(east))
        (location.speed, location.course, location.horizontalAccuracy) = (speed, 90, accuracy)
        let fix = Fix(location: location, arrival: Uptime(seconds: time), continuesPath: !afterGap)
        guard let step = estimator.step(to: fix) else { return }
        if let (rest, departure) = visits.process(step) {
            visitEvents.append("from \(rest.arrival - noon)" + (departure.map { " to \($0 - noon)" } ?? ""))
        }
        if changes.isSignificant(step) { changeTimes.append(time) }
    }
}

@Suite struct VisitDetectorTests {
    @Test(
        arguments: [
            (0, 1.999, false), (0, 2, true), (0.99, 2, true), (1, 2, false), (1, 60, false),
            (nil, 9.999, false), (nil, 10, true),
        ] as [(Double?, Double, Bool)])
    func aRestBeginsAfterStandingStill(speed: Double?, seconds: Double, rests: Bool) {
        var journey = Journey()
        for time in [0, seconds] { journey.fix(time, east: 0, speed: speed) }
        #expect(journey.visits.rest?.arrival == (rests ? noon : nil))
    }

    @Test(
        arguments: [
            (3, 9.9, true), (3, 10.1, false), (nil, 9.9, true), (nil, 10.1, false), (20, 39.9, true), (20, 40.1, false),
            (100, 0, true), (100.1, 0, false),
        ] as [(Double?, Double, Bool)])
    func aRestNeedsFixesThatAreGoodAndStayTogether(accuracy: Double?, drift: Double, rests: Bool) {
        var journey = Journey()
        journey.fix(0, east: 0, accuracy: accuracy)
        journey.fix(2, east: drift, accuracy: accuracy)
        #expect(journey.visits.rest?.place == (rests ? equator(drift) : nil))
    }

    @Test(
        arguments: [([299.999], []), ([300], ["from 0.0"]), ([300, 301, 900], ["from 0.0"])] as [([Double], [String])])
    func anArrivalComesOnceAfterFiveMinutes(times: [Double], expected: [String]) {
        var journey = Journey.resting()
        for time in times { journey.fix(time, east: 0) }
        #expect(journey.visitEvents == expected)
    }

    @Test(
        arguments: [
            (5, 104.9, true), (5, 105.1, false), (80, 179.9, true), (80, 180.1, false), (nil, 124.9, true),
            (nil, 125.1, false),
        ] as [(Double?, Double, Bool)])
    func aStayReaches100MetresPlusTheAccuracy(accuracy: Double?, east: Double, stays: Bool) {
        var journey = Journey.resting()
        journey.fix(300, east: east, accuracy: accuracy)
        #expect(journey.visitEvents == (stays ? ["from 0.0"] : []))
    }

    @Test(
        arguments: [(414.999, 5, []), (415, 5, ["from 0.0 to 400.0"]), (415, 100.1, [])] as [(Double, Double, [String])]
    )
    func aDepartureComesAfter15SecondsAndIsDatedBack(time: Double, accuracy: Double, expected: [String]) {
        var journey = Journey.visiting()
        journey.fix(400, east: 300, speed: 10)
        journey.fix(time, east: 450, speed: 10, accuracy: accuracy)
        #expect(journey.visitEvents == expected)
    }

    @Test(arguments: [(0, false, 411), (300, true, 410), (300, false, 400)] as [(Double, Bool, Double)])
    func aReturnOrAGapStartsTheTimeAwayAgain(east: Double, afterGap: Bool, departure: Double) {
        var journey = Journey.visiting()
        journey.fix(400, east: 300, speed: 10)
        journey.fix(410, east: east, speed: 10, afterGap: afterGap)
        for time in 411...430 { journey.fix(Double(time), east: 300, speed: 10) }
        #expect(journey.visitEvents == ["from 0.0 to \(departure)"])
    }

    @Test(arguments: [(103.999, true), (104, false)])
    func aShortRestEndsSilentlyAfterFourSeconds(time: Double, stillRests: Bool) {
        var journey = Journey.resting()
        for time in [100, time] { journey.fix(time, east: 300, speed: 10) }
        #expect((journey.visits.rest != nil) == stillRests)
        #expect(journey.visitEvents.isEmpty)
    }

    @Test func theNextVisitMayBeginWhileTheLastIsBeingLeft() {
        var journey = Journey.visiting()
        for time in [400.0, 415, 700] { journey.fix(time, east: 300) }
        #expect(journey.visitEvents == ["from 0.0 to 400.0", "from 400.0"])
    }

    /// The board was off from just after the stop, and its receiver has a fix again some way down the road.
    @Test(
        arguments: [
            (7200, 50, ["from 0.0"]), (7200, 300, ["from 0.0", "from 0.0 to 7200.0"]), (7200, 3100, []), (390, 300, []),
        ] as [(Double, Double, [String])])
    func aStayThatPassedWithNoFixIsAVisit(start: Double, east: Double, expected: [String]) {
        var journey = Journey(visits: VisitDetector(rest: Journey.resting().visits.rest))
        for time in 0...20 { journey.fix(start + Double(time), east: east, afterGap: time == 0) }
        #expect(journey.visitEvents == expected)
    }

    @Test(arguments: [(3899.999, []), (3900, ["from 3600.0"])] as [(Double, [String])])
    func settingTheClockMovesTheArrival(time: Double, expected: [String]) {
        var journey = Journey.resting()
        journey.visits.shiftTimes(by: ClockStep(seconds: 3600))
        journey.fix(time, east: 0)
        #expect(journey.visitEvents == expected)
    }

    @Test(arguments: [(0, true), (-0.001, false)])
    func aFixFromBeforeTheArrivalEndsTheRest(time: Double, stillRests: Bool) {
        var journey = Journey.resting()
        journey.fix(time - 1, east: 0, afterGap: true)
        journey.fix(time, east: 0)
        #expect((journey.visits.rest != nil) == stillRests)
    }
}

@Suite struct SignificantChangeDetectorTests {
    @Test(
        arguments: [
            (5, 504.9, false), (5, 505.1, true), (200, 699.9, false), (200, 700.1, true), (nil, 524.9, false),
            (nil, 525.1, true),
        ] as [(Double?, Double, Bool)])
    func aChangeIs500MetresPlusTheAccuracy(accuracy: Double?, end: Double, isChange: Bool) {
        var journey = Journey()
        journey.fix(0, east: end - 10, speed: 10, accuracy: accuracy)
        journey.fix(1, east: end, speed: 10, accuracy: accuracy)
        #expect(journey.changeTimes == (isChange ? [1] : []))
        #expect(journey.changes.origin == equator(isChange ? end : 0))
    }

    /// At 10 m/s, the first fix past 505 m is 51 s after the last change.
    @Test func eachChangeIsMeasuredFromTheLast() {
        var journey = Journey()
        for time in 0...160 { journey.fix(Double(time), east: 10 * Double(time), speed: 10) }
        #expect(journey.changeTimes == [51, 102, 153])
    }

    @Test(
        arguments: [
            ([(1, 600), (2, 600), (4.9, 600)], []),
            ([(1, 600), (2, 600), (5, 600)], [5]),
            ([(1, 600), (2, 0), (3, 600), (6, 600)], []),
            ([(1, 600), (2, 0), (3, 600), (7, 600)], [7]),
        ] as [([(Double, Double)], [Double])])
    func aJumpMustLastFourSeconds(fixes: [(Double, Double)], expected: [Double]) {
        var journey = Journey()
        for time in -10...0 { journey.fix(Double(time), east: 0) }
        for (time, east) in fixes { journey.fix(time, east: east) }
        #expect(journey.changeTimes == expected)
    }

    @Test(arguments: [(2000, [101]), (0, [])] as [(Double, [Double])])
    func theFirstFixAfterAGapNeedsASecond(east: Double, expected: [Double]) {
        var journey = Journey()
        journey.fix(0, east: 0)
        journey.fix(100, east: 2000, afterGap: true)
        journey.fix(101, east: east)
        #expect(journey.changeTimes == expected)
    }

    @Test(
        arguments: [
            (5, [7], nil), (5, [7, 8], 7), (100, [7, 8], 7), (100.1, [7, 8], nil), (5, [900, 7], nil),
            (5, [900, 7, 8], 7),
        ] as [(Double, [Double], Double?)])
    func theFirstOriginIsAGoodFixThatTheNextBearsOut(accuracy: Double, places: [Double], origin: Double?) {
        var journey = Journey(changes: SignificantChangeDetector(origin: nil))
        for (time, east) in places.enumerated() { journey.fix(Double(time), east: east, accuracy: accuracy) }
        #expect(journey.changes.origin == origin.map(equator))
        #expect(journey.changeTimes.isEmpty)
    }
}
