import Compass
import LocationModel
import LocationSupport
import Positioning
import Testing

private let gyro = ReceiverHeading(trueHeading: 10)
private let compass = ReceiverHeading(magneticHeading: 20)

private func moving(speed: Double?, course: Double? = 80, at seconds: Double = 0) -> Fix {
    var location = Location(timestamp: noon + seconds, coordinate: home)
    (location.speed, location.course) = (speed, course)
    return Fix(location: location, arrival: Uptime(seconds: seconds), continuesPath: true)
}

/// Within the rounding of NOAA's published declinations.
private func isNear(_ value: Double?, _ expected: Double) -> Bool { value.map { abs($0 - expected) < 0.01 } ?? false }

extension HeadingChooser {
    fileprivate mutating func move(
        _ latitude: Double, _ longitude: Double, on day: String, altitude: Double = 0, today: String? = nil
    ) throws {
        var location = Location(
            timestamp: try #require(Timestamp(day + "T00:00:00Z")),
            coordinate: Coordinate(latitude: latitude, longitude: longitude))
        location.altitude = altitude
        let wall = try #require(Timestamp((today ?? day) + "T00:00:00Z"))
        move(to: location, now: Now(uptime: Uptime(seconds: 0), wall: wall))
    }
}

@Suite struct HeadingChooserTests {
    @Test(arguments: [(0, false), (2.499, false), (2.5, true)])
    func theReceiverGivesWayAfterSilence(seconds: Double, givesWay: Bool) {
        var chooser = HeadingChooser()
        #expect(chooser.choose(gyro, now: at(0))?.source == .receiver)
        let sensed = Heading(timestamp: noon, source: .magnetometer)
        #expect(
            chooser.choose(magnetometer: sensed, now: at(seconds).uptime)?.source == (givesWay ? .magnetometer : nil))
        #expect(chooser.choose(courseOf: moving(speed: 5, at: seconds))?.source == (givesWay ? .course : nil))
    }

    @Test(
        arguments: [
            (1, 80, false, 80), (0.99, 80, false, nil), (nil, 80, false, nil), (5, nil, false, nil), (5, 80, true, nil),
        ] as [(Double?, Double?, Bool, Double?)])
    func theCourseIsTheLastResort(speed: Double?, course: Double?, hasMagnetometer: Bool, expected: Double?) {
        var chooser = HeadingChooser()
        chooser.hasMagnetometer = hasMagnetometer
        #expect(chooser.choose(courseOf: moving(speed: speed, course: course))?.trueHeading == expected)
    }

    /// 3°, plus 0.2 m/s over the speed in radians.
    @Test(arguments: [(1, 14.459), (2, 8.730), (20, 3.573)] as [(Double, Double)])
    func aFasterCourseIsMoreAccurate(speed: Double, accuracy: Double) {
        var chooser = HeadingChooser()
        #expect(isNear(chooser.choose(courseOf: moving(speed: speed))?.headingAccuracy, accuracy))
    }

    @Test(
        arguments: [
            (0.35, 0.04, 6.5, .rtkFixed, 9.5), (0.35, 0.04, 21, .rtkFixed, nil), (5, 0.3, 60, .standard, nil),
            (0.09, 0.02, 8, .standard, nil), (0.15, 0.2, 8, .standard, nil), (0.35, 0.1, nil, .standard, 19.370),
            (0.35, 0.2, nil, .standard, nil), (0.35, nil, nil, .rtkFixed, 11.185), (0.24, nil, nil, .rtkFixed, nil),
            (0.35, nil, nil, .differential, nil),
        ] as [(Double, Double?, Double?, Location.Quality, Double?)])
    func theCourseStandsInAsSoonAsItsAccuracyAllows(
        speed: Double, speedAccuracy: Double?, courseAccuracy: Double?, quality: Location.Quality, expected: Double?
    ) {
        var location = moving(speed: speed).location
        (location.speedAccuracy, location.courseAccuracy, location.quality) = (speedAccuracy, courseAccuracy, quality)
        #expect(isNear(CourseRule.headingAccuracy(of: location) ?? -1, expected ?? -1))
    }

    @Test func aGyroCountsInsteadOfTwoAntennasWhileItIsHeard() {
        var chooser = HeadingChooser()
        let antennas = ReceiverHeading(trueHeading: 100, accuracy: 0.4)
        _ = chooser.choose(gyro, now: at(0))
        #expect(chooser.choose(antennas, now: at(2.4)) == nil)
        #expect(chooser.choose(antennas, now: at(2.5))?.headingAccuracy == 0.4)
    }

    /// G is a report of the gyro, and C one of the compass. A dash is a report that is ignored.
    @Test(
        arguments: [
            ("CCC", [0, 1, 2], "CCC"),
            ("GCC", [0, 1, 2], "GCC"),
            ("GCGCGC", [0, 0.5, 1, 1.5, 2, 2.5], "GCG-G-"),
            ("GCGC", [0, 0.5, 1, 3.499], "GCG-"),
            ("GCGC", [0, 0.5, 1, 3.5], "GCGC"),
            ("GCGC", [0, 1, 2.499, 3], "GCG-"),
            ("GCGC", [0, 1, 2.5, 3], "GCGC"),
        ] as [(String, [Double], String)])
    func aGyroWinsOverACompassOnceTheyAlternate(reports: String, times: [Double], expected: String) {
        var chooser = HeadingChooser()
        let chosen = zip(reports, times).map { report, time -> Character in
            chooser.choose(report == "G" ? gyro : compass, now: at(time)) == nil ? "-" : report
        }
        #expect(String(chosen) == expected)
    }

    @Test func theCourseDoesNotSlipInWhileAnIgnoredCompassIsHeard() {
        var chooser = HeadingChooser()
        for (report, time) in zip([gyro, compass, gyro, compass], [0, 0.5, 1, 3]) {
            _ = chooser.choose(report, now: at(time))
        }
        #expect(chooser.choose(courseOf: moving(speed: 5, at: 3.6)) == nil)
    }

    @Test func withoutAPositionNothingIsConverted() {
        var chooser = HeadingChooser()
        let (magnetic, geographic) = (chooser.choose(compass, now: at(0)), chooser.choose(gyro, now: at(1)))
        #expect(magnetic?.magneticHeading == 20 && magnetic?.trueHeading == nil)
        #expect(geographic?.trueHeading == 10 && geographic?.magneticHeading == nil)
    }

    /// NOAA's test values for WMM2025 give a declination of -17.49° at 13° S, 59° W, at sea level in 2027.5.
    @Test(
        arguments: [
            (100, nil, 100, 82.51), (10, nil, 10, 352.51), (nil, 100, 117.49, 100), (nil, 350, 7.49, 350),
            (30, 40, 30, 40),
        ] as [(Double?, Double?, Double, Double)])
    func theDeclinationFillsInWhatIsMissing(magnetic: Double?, geographic: Double?, toMagnetic: Double, toTrue: Double)
        throws
    {
        var chooser = HeadingChooser()
        try chooser.move(-13, -59, on: "2027-07-02")
        let heading = chooser.choose(ReceiverHeading(magneticHeading: magnetic, trueHeading: geographic), now: at(0))
        #expect(isNear(heading?.magneticHeading, toMagnetic))
        #expect(isNear(heading?.trueHeading, toTrue))
    }

    /// They also give 29.87° at 76° S, 75° W, 1 km up in 2028.0.
    @Test func theDeclinationFollowsThePlaceAndTheDate() throws {
        var chooser = HeadingChooser()
        try chooser.move(-76, -75, on: "2028-01-01", altitude: 1000)
        #expect(isNear(chooser.earthField()?.declination, 29.87))
        try chooser.move(-13, -59, on: "2025-01-02")
        #expect(!isNear(chooser.earthField()?.declination, -17.49))
        try chooser.move(-13, -59, on: "2027-07-02")
        #expect(isNear(chooser.earthField()?.declination, -17.49))
    }

    @Test(arguments: [
        ("2024-12-30", "2027-07-02", true), ("2025-01-02", "2027-07-02", false), ("2027-07-02", "1970-01-01", true),
    ])
    func onlyAFixFromBeforeTheModelTakesTheSystemsDate(day: String, today: String, isOf2027: Bool) throws {
        var chooser = HeadingChooser()
        try chooser.move(-13, -59, on: day, today: today)
        #expect(isNear(chooser.earthField()?.declination, -17.49) == isOf2027)
    }

    @Test(arguments: [("2029-12-31", false), ("2030-01-01", true)])
    func theModelExpiresIn2030(day: String, isExpired: Bool) throws {
        var chooser = HeadingChooser()
        try chooser.move(0, 0, on: day)
        #expect(chooser.isModelExpired == isExpired)
    }
}
