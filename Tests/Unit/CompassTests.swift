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
