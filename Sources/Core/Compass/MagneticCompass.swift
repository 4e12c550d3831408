import Geodesy
import Glibc
import LocationModel
import LocationSupport

/// Turns a magnetometer's samples into headings, or into the reason why they cannot be trusted.
package struct MagneticCompass {
    package enum Verdict: Equatable {
        case heading(Heading)
        case disturbed(String)
        /// Too early to say either.
        case undecided
    }

    /// Seconds that a disturbance must last to be reported, and be gone to be over.
    private static let settlingTime = 0.25
    /// Below this share of the field, its horizontal part has no direction.
    private static let leastHorizontalShare = 1e-6
    /// The share by which a calibrated field's strength may be off before it counts as disturbed.
    private static let strengthTolerance = 0.15
    /// Degrees by which its dip may be off.
    private static let dipTolerance = 8.0
    /// The same without an accelerometer, when the board is only assumed to be level.
    private static let levelDipTolerance = 15.0
    /// Degrees of tilt away from a level calibration that double the tolerances.
    private static let tiltPerTolerance = 20.0

    /// Degrees of error for a sensor hub that compensates tilt, and for one that does not.
    private static let compensatedHubError = 5.0
    private static let uncompensatedHubError = 10.0
    /// Degrees of error in the tilt with an accelerometer at rest, and without one.
    private static let measuredTiltError = 0.5
    private static let unmeasuredTiltError = 3.0
    /// Degrees of noise in the heading of a level sensor.
    private static let noise = 0.5
    /// The least horizontal length that the unit y axis is taken to have.
    private static let shortestLever = 0.01
    /// The error of the vertical field after a level turn, as a share of it: with a dip to go by, and without.
    private static let knownVerticalError = 0.15
    private static let guessedVerticalError = 0.7
    /// The least iron that an uncalibrated sensor is taken to have, as a share of the horizontal field.
    private static let leastUncalibratedIron = 0.25
    /// Its iron is taken to be this many times the most that has been seen.
    private static let ironMultiple = 1.2
    /// Ratios of the measured strength to the model's that iron can explain.
    private static let plausibleScales = 0.2...5
    /// In m/s².
    private static let gravity = 9.81
    /// An acceleration whose ratio to gravity is between this and its inverse counts as rest.
    private static let steadyShare = 0.98
    /// The horizontal fields, in µT, below which NOAA calls a compass degraded and unreliable.
    private static let degradedField = 6.0
    private static let unreliableField = 2.0
    /// Between those, the error in degrees is this over the horizontal field in µT.
    private static let polarErrorScale = 120.0

    package var calibration: Calibration?
    /// Degrees that the vehicle's bow lies clockwise of the board's y axis.
    package var mountingAngle = 0.0
    private var smoother = HeadingSmoother()
    private var interference = InterferenceDetector()
    private var disturbance: (began: Uptime, lastSeen: Uptime)?
    /// The most that an uncalibrated field has differed from the model's, as a share of the horizontal field.
    private var ironShare = 0.0

    package init(calibration: Calibration? = nil) { self.calibration = calibration }

    package mutating func read(_ sample: CompassSample, earth: MagneticField?, now: Now) -> Verdict {
        let mounting = Matrix(turning: mountingAngle)
        let (field, up) = (mounting * (calibration?.correct(sample.field) ?? sample.field), mounting * sample.up)
        let attitude = Attitude(field: field, up: up)
        if let problem = problem(about: attitude, sample, earth: earth, now: now.uptime) {
            disturbance = (disturbance?.began ?? now.uptime, now.uptime)
            guard let began = disturbance?.began, now.uptime - began >= Self.settlingTime else { return .undecided }
            let tilt = sample.acceleration == nil ? ", and keep it level" : ""
            return .disturbed(
                "magnetic interference: \(problem); move magnets and iron away from the sensor\(tilt), or run `locationctl calibrate`"
            )
        }
        if let (began, lastSeen) = disturbance, lastSeen - began >= Self.settlingTime,
            now.uptime - lastSeen < Self.settlingTime
        {
            return .undecided
        }
        disturbance = nil
        var heading = Heading(timestamp: now.wall, source: .magnetometer)
        let smoothed = smoother.smooth(attitude.magneticHeading, now: now.uptime)
        heading.magneticHeading = smoothed
        // In a turn the smoothed heading lags behind.
        let lag = abs((smoothed - attitude.magneticHeading).signedDegrees)
        heading.headingAccuracy = max(accuracy(of: attitude, sample, up: up, earth: earth), lag)
        heading.calibrated = calibration != nil
        (heading.x, heading.y, heading.z) = (field.x, field.y, field.z)
        return .heading(heading)
    }

    /// For a sensor hub, which calibrates and works out the heading by itself.
    package mutating func read(
        hubHeading degrees: Double, isTrue: Bool, isTiltCompensated: Bool, earth: MagneticField?, now: Now
    ) -> Heading {
        var heading = Heading(timestamp: now.wall, source: .magnetometer)
        let smoothed = smoother.smooth(degrees + mountingAngle, now: now.uptime)
        if isTrue { heading.trueHeading = smoothed } else { heading.magneticHeading = smoothed }
        heading.headingAccuracy = max(
            isTiltCompensated ? Self.compensatedHubError : Self.uncompensatedHubError, Self.polarError(earth))
        return heading
    }

    private mutating func problem(
        about attitude: Attitude, _ sample: CompassSample, earth: MagneticField?, now: Uptime
    ) -> String? {
        guard attitude.horizontal > Self.leastHorizontalShare * attitude.strength else {
            return "the field points straight up or down"
        }
        guard let calibration else {
            return interference.problem(aboutUncalibrated: attitude, up: sample.up, earth: earth, now: now)
        }
        let expected = calibration.expected(in: earth)
        // A level turn says little of the field at other tilts, and acceleration or unmeasured tilt looks like dip.
        let slack = 1 + (calibration.axis.map { sample.up.angle(to: $0) / Self.tiltPerTolerance } ?? 0)
        let dipTolerance =
            sample.acceleration == nil ? Self.levelDipTolerance : Self.dipTolerance * slack + Self.swayAngle(sample)
        let problems = [0, earth == nil ? 0 : calibration.localDip].map { anomaly in
            InterferenceDetector.problem(
                about: attitude, strength: expected.strength, dip: expected.dip.map { $0 + anomaly },
                tolerance: (Self.strengthTolerance * slack, dipTolerance))
        }
        return problems.contains(nil) ? nil : problems[0]
    }

    /// The 68% bound in degrees. Each error is taken as a stray field at right angles to the horizontal one, where it
    /// turns the heading most. docs/compass.md lists them.
    private mutating func accuracy(of attitude: Attitude, _ sample: CompassSample, up: Vector, earth: MagneticField?)
        -> Double
    {
        let steepness = earth.map { tan(abs($0.dip).radians) } ?? abs(attitude.vertical) / attitude.horizontal
        var tilt =
            sample.acceleration == nil ? Self.unmeasuredTiltError : Self.measuredTiltError + Self.swayAngle(sample) / 2
        var iron: Double
        if let calibration {
            let expected = calibration.expected(in: earth)
            iron =
                hypot(calibration.error * calibration.radius, attitude.strength - expected.strength)
                / attitude.horizontal
            if sample.acceleration == nil, let dip = expected.dip { tilt = max(tilt, abs(attitude.dip - dip)) }
            if let axis = calibration.axis {
                let isGuessed = calibration.earthStrength == nil && calibration.dip == nil
                let verticalError = isGuessed ? Self.guessedVerticalError : Self.knownVerticalError
                iron = hypot(iron, max(steepness, 1) * sin(sample.up.angle(to: axis).radians) * verticalError)
            }
        } else if let earth {
            // A driver whose scale is far off is compared by direction alone.
            let isPlausible = Self.plausibleScales.contains(attitude.strength / earth.strength)
            let scale = isPlausible ? 1 : earth.strength / attitude.strength
            let difference = hypot(
                attitude.horizontal * scale - earth.horizontalStrength,
                attitude.vertical * scale + earth.strength * sin(earth.dip.radians))
            ironShare = max(ironShare, difference / earth.horizontalStrength)
            iron = max(Self.leastUncalibratedIron, Self.ironMultiple * ironShare)
        } else {
            iron = 1
        }
        // The heading of an axis that points at the sky means little.
        let lever = max((1 - up.y * up.y).squareRoot(), Self.shortestLever)
        let error = hypot(iron.degrees, hypot(tilt * steepness, Self.noise / lever))
        return min(max(error, Self.polarError(earth)), 180)
    }

    /// Degrees by which sideways acceleration may have turned "up", judging by how far the total is from gravity.
    private static func swayAngle(_ sample: CompassSample) -> Double {
        guard let size = sample.acceleration?.length else { return 0 }
        return acos(min(size / gravity, gravity / size, steadyShare) / steadyShare).degrees
    }

    /// The least error of a heading near the magnetic poles, in degrees.
    private static func polarError(_ earth: MagneticField?) -> Double {
        guard let field = earth?.horizontalStrength, field < degradedField else { return 0 }
        return field < unreliableField ? 180 : polarErrorScale / field
    }
}
