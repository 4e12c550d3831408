import Geodesy
import Glibc
import LocationModel
import LocationSupport

/// Turns a magnetometer's samples into headings, or into the reason why they cannot be trusted.
package struct MagneticCompass {
    package enum Verdict: Equatable {
        case heading(Heading)
        case disturbed(String)
        /// The accelerometer's sign seems reversed, so the heading would be mirrored.
        case mirrored
        /// Too early to say either.
        case undecided
    }

    /// Seconds that a disturbance must last to be reported, and be gone to be over.
    private static let settlingTime = 0.25
    /// Below this share of the field, its horizontal part has no direction.
    private static let leastHorizontalShare = 1e-6
    /// Within this share of the calibrated strength, a field whose dip is reversed is not blamed on a magnet.
    private static let trustedStrength = 0.2
    /// Degrees by which a calibrated field's dip may be off before it counts as disturbed.
    private static let dipTolerance = 8.0
    /// The same without an accelerometer, when the board is only assumed to be level.
    private static let levelDipTolerance = 15.0
    /// Degrees by which steel nearby may have turned the dip during calibration. More than that is a wrong axis.
    private static let largestLocalDip = 45.0
    /// Degrees of tilt away from a level calibration that double the tolerances.
    private static let tiltPerTolerance = 20.0

    /// Degrees of error for a sensor hub that compensates tilt, and for one that does not.
    private static let compensatedHubError = 5.0
    private static let uncompensatedHubError = 10.0
    /// Degrees of error in the tilt with an accelerometer at rest, and without one.
    private static let measuredTiltError = 0.5
    private static let unmeasuredTiltError = 3.0
    /// The same while the accelerometer cannot be read: a boat's heel under sail.
    private static let lostTiltError = 15.0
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
    private static let standardGravity = 9.81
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
    /// As of the last sample.
    package private(set) var gravity = GravityCheck.fine
    private var smoother = DirectionSmoother(samplesInTurn: 2)
    /// A tilt that lags turns the heading by twice as much, so only the newest sample stands for a roll.
    private var upSmoother = DirectionSmoother(samplesInTurn: 1)
    /// After that, a dip that reverses is a magnet's doing.
    private var hasHadRightDip = false
    private var strength = StrengthTracker()
    private var interference = InterferenceDetector()
    private var disturbance: (began: Uptime, lastSeen: Uptime)?
    /// The most that an uncalibrated field has differed from the model's, as a share of the horizontal field.
    private var ironShare = 0.0

    package init(calibration: Calibration? = nil) { self.calibration = calibration }

    package mutating func read(_ sample: CompassSample, earth: MagneticField?, now: Now) -> Verdict {
        guard sample.feelsGravity else { return .undecided }
        let mounting = Matrix(turning: mountingAngle)
        let field = mounting * (calibration?.correct(sample.field) ?? sample.field)
        let up = mounting * (sample.acceleration.map { upSmoother.smooth($0, now: now.uptime).unit } ?? .up)
        let attitude = Attitude(field: field, up: up)
        gravity = GravityCheck(sample, dip: attitude.dip, earth: earth, isFieldTrusted: trusts(attitude, earth: earth))
        let problem = problem(about: attitude, sample, earth: earth, now: now.uptime)
        if problem != nil || gravity == .reversed {
            disturbance = (disturbance?.began ?? now.uptime, now.uptime)
            guard let began = disturbance?.began, now.uptime - began >= Self.settlingTime else { return .undecided }
            guard let problem, gravity != .reversed else { return .mirrored }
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
        if earth != nil, sample.acceleration != nil, gravity == .fine { hasHadRightDip = true }
        var heading = Heading(timestamp: now.wall, source: .magnetometer)
        let smoothed = smoother.smooth(degrees: attitude.magneticHeading, now: now.uptime)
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
        let smoothed = smoother.smooth(degrees: degrees + mountingAngle, now: now.uptime)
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
        let localDip = earth != nil && abs(calibration.localDip) <= Self.largestLocalDip ? calibration.localDip : 0
        let isDipNormal = [0, localDip].contains { anomaly in
            expected.dip.map { abs(attitude.dip - $0 - anomaly) <= dipTolerance } ?? true
        }
        let share = 1 + (attitude.strength / expected.strength - 1) / slack
        return strength.problem(about: share, isOtherwiseNormal: isDipNormal, now: now)
            ?? (isDipNormal ? nil : InterferenceDetector.wrongDip)
    }

    /// A level calibration takes the vertical field from the model, so only a tumbled one can contradict it.
    private func trusts(_ attitude: Attitude, earth: MagneticField?) -> Bool {
        guard let calibration, !calibration.isLevel, !hasHadRightDip else { return false }
        return abs(attitude.strength / calibration.expected(in: earth).strength - 1) <= Self.trustedStrength
    }

    /// The 68% bound in degrees. Each error is taken as a stray field at right angles to the horizontal one, where it
    /// turns the heading most. docs/compass.md lists them.
    private mutating func accuracy(of attitude: Attitude, _ sample: CompassSample, up: Vector, earth: MagneticField?)
        -> Double
    {
        let steepness = earth.map { tan(abs($0.dip).radians) } ?? abs(attitude.vertical) / attitude.horizontal
        let unmeasured = sample.hasLostGravity ? Self.lostTiltError : Self.unmeasuredTiltError
        var tilt = sample.acceleration == nil ? unmeasured : Self.measuredTiltError + Self.swayAngle(sample) / 2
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
        return acos(min(size / standardGravity, standardGravity / size, steadyShare) / steadyShare).degrees
    }

    /// The least error of a heading near the magnetic poles, in degrees.
    private static func polarError(_ earth: MagneticField?) -> Double {
        guard let field = earth?.horizontalStrength, field < degradedField else { return 0 }
        return field < unreliableField ? 180 : polarErrorScale / field
    }
}
