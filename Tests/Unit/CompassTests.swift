import Compass
import Geodesy
import Glibc
import LocationModel
import LocationSupport
import Testing

extension SimulatedCompass {
    fileprivate mutating func calibration(_ motion: (inout Self, Double) -> Pose) -> Calibration? {
        if case .done(let calibration) = calibrate(motion) { calibration } else { nil }
    }
}

@Suite struct CompassTests {
    @Test func theKernelsAxesGiveTheWorkedExample() throws {
        var compass = MagneticCompass()
        let sample = CompassSample(field: Vector(-24.83, -5.65, -41.08), acceleration: Vector(1.601, 3.355, 9.078))
        guard case .heading(let heading) = compass.read(sample, earth: nil, now: SimulatedCompass(clean: 0).now) else {
            throw CancellationError()
        }
        #expect(abs(try #require(heading.magneticHeading) - 60) < 0.05)
    }

    @Test func tiltAndMountingAngleLeaveNoError() throws {
        for seed in 0..<200 {
            var (sensor, compass) = (SimulatedCompass(clean: seed), MagneticCompass())
            compass.mountingAngle = sensor.random.uniform(-180...180)
            let isTurned = seed % 2 == 0
            if !isTurned { compass.mountingAngle = 0 }
            let tilt = isTurned ? 0.0...0 : -45.0...45
            let pose = Pose(sensor.random.uniform(0...360), sensor.random.uniform(tilt), sensor.random.uniform(tilt))
            let held = sensor.hold(pose, &compass)
            let heading = try #require(held?.magneticHeading)
            #expect(abs((heading - pose.x - compass.mountingAngle).signedDegrees) < 1e-6, "seed \(seed)")
        }
    }

    @Test(arguments: [
        (Motion.tumble, false), (.eight45, true), (.eight60, false), (.eightOnTheSpot, true), (.poses, true),
        (.fastCircle, true), (.steppedCircle, false),
    ])
    func calibrationLeavesUnderTwoDegrees(motion: Motion, hasAccelerometer: Bool) throws {
        var sensor = SimulatedCompass(seed: 1, hasAccelerometer: hasAccelerometer)
        let result = sensor.calibration { motion.pose(at: $1) }
        let calibration = try #require(result)
        let error = sensor.error(with: calibration, tilt: hasAccelerometer && !calibration.isLevel ? 45 : 0)
        #expect(error < 2)
    }

    @Test(arguments: [(Motion.tumble, 0), (.tumble, 0.02), (.tumble, 0.06), (.eightOnTheSpot, 0.06)])
    func aQuickSweepAndALaggingAccelerometerSpoilNothing(motion: Motion, lag: Double) throws {
        var sensor = SimulatedCompass(seed: 4, hasAccelerometer: true)
        sensor.lag = lag
        let result = sensor.calibration { motion.pose(at: $1) }
        #expect(sensor.time < 15)
        sensor.noise = 0
        let error = sensor.error(with: try #require(result), tilt: 45)
        #expect(error < (motion == .tumble ? 0.7 : 1.6))
    }

    @Test(arguments: [3.0, 10, 25])
    func aBriskHandDoesNotStopACalibration(swing: Double) throws {
        var sensor = SimulatedCompass(seed: 5, hasAccelerometer: true)
        (sensor.swing, sensor.sway) = (swing, swing / 5)
        let result = sensor.calibration { Motion.tumble.pose(at: 2 * $1) }
        #expect(sensor.time < 20)
        sensor.swing = 0
        #expect(sensor.error(with: try #require(result), tilt: 45) < 2)
    }

    @Test func wrongAxesAreRefusedAndCoverageRisesMeanwhile() {
        var sensor = SimulatedCompass(seed: 5, hasAccelerometer: true)
        var session = CalibrationSession(now: sensor.now.uptime)
        var coverages: [Double] = []
        for step in 0..<2400 {
            let sample = sensor.sample(Motion.tumble.pose(at: Double(step) / 20))
            let swapped = sample.acceleration.map { Vector($0.y, $0.x, -$0.z) }
            switch session.add(CompassSample(field: sample.field, acceleration: swapped), now: sensor.now.uptime) {
            case .collecting(let coverage): coverages.append(coverage)
            case nil: continue
            case let outcome?:
                #expect("\(outcome)".contains("accelerometer disagrees"))
                #expect(coverages[1] > 0 && coverages == coverages.sorted() && coverages.last ?? 0 > 0.8)
                return
            }
        }
        Issue.record("it never ended")
    }

    @Test func aSteadyTurnIsFollowedWithLittleLagAndNoiseIsStillAveraged() {
        var (sensor, compass) = (SimulatedCompass(clean: 0), MagneticCompass())
        func errors(degreesPerSample: Double) -> [Double] {
            (0..<400).compactMap { step in
                let truth = degreesPerSample * Double(step)
                let verdict = compass.read(sensor.sample(Pose(truth, 0, 0)), earth: nil, now: sensor.now)
                guard step > 10, case .heading(let heading) = verdict else { return nil }
                return heading.magneticHeading.map { abs(($0 - truth).signedDegrees) }
            }
        }
        #expect(errors(degreesPerSample: 3).max() ?? 180 < 2)
        // One sample is then off by 1.2° on average.
        sensor.noise = 0.5
        #expect(errors(degreesPerSample: 0).reduce(0, +) / 389 < 0.6)
    }

    @Test(arguments: [0.6, 1, 1.5])
    func aSlowSensorIsGivenTimeToConfirmItsFit(interval: Double) throws {
        var sensor = SimulatedCompass(seed: 1, hasAccelerometer: true)
        sensor.interval = interval
        let result = sensor.calibration { Motion.tumble.pose(at: $1) }
        sensor.interval = 0.05
        let error = sensor.error(with: try #require(result), tilt: 45)
        #expect(error < 2)
    }

    @Test func aCarsSidewaysPushDoesNotTiltItsCircle() throws {
        var sensor = SimulatedCompass(seed: 2, hasAccelerometer: true)
        let result = sensor.calibration { car, time in
            car.sidewaysPush = time > 2 ? 1 : 0
            return Pose(60 * max(time - 2, 0), 0, 0)
        }
        sensor.sidewaysPush = 0
        let error = sensor.error(with: try #require(result), tilt: 0)
        #expect(error < 2)
    }

    @Test func holdingStillIsRefused() {
        var sensor = SimulatedCompass(seed: 3, hasAccelerometer: true)
        let outcome = sensor.calibrate { Motion.still.pose(at: $1) }
        #expect("\(outcome)".contains("poor coverage"))
    }

    @Test(arguments: [(180, "upside down"), (90, "on its side"), (40, "at a slant")], 0..<3)
    func aLevelCircleOnABoardThatIsNotUprightNamesTheMounting(mounting: (roll: Int, cause: String), seed: Int) {
        var sensor = SimulatedCompass(seed: seed, hasAccelerometer: true)
        let outcome = sensor.calibrate { Pose(30 * $1, 0, Double(mounting.roll)) }
        #expect("\(outcome)".contains(mounting.cause) && "\(outcome)".contains("board-matrix"))
    }

    @Test func ironAloneIsNeverTakenForInterference() {
        let earth = MagneticField(at: Coordinate(latitude: 47.25, longitude: 8.5), year: 2026)
        for seed in 0..<60 {
            var (sensor, compass) = (SimulatedCompass(seed: seed, hasAccelerometer: seed % 2 == 0), MagneticCompass())
            let alarms = (0..<150).count { step in
                let sample = sensor.sample(Pose(Double(3 * step), 0, 0))
                if case .disturbed = compass.read(sample, earth: earth, now: sensor.now) { return true }
                return false
            }
            #expect(alarms == 0, "seed \(seed)")
        }
    }
}
