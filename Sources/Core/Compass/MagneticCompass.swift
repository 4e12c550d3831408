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
        if let complaint = complaint(about: attitude, sample, earth: earth, now: now.uptime) {
            disturbance = (disturbance?.began ?? now.uptime, now.uptime)
            guard let began = disturbance?.began, now.uptime - began >= Self.settlingTime else { return .undecided }
            let tilt = sample.acceleration == nil ? ", and keep it level" : ""
            return .disturbed(
                "magnetic interference: \(complaint); move magnets and iron away from the sensor\(tilt), or run `locationctl calibrate`"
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
        heading.headingAccuracy = max(isTiltCompensated ? 5 : 10, Self.polarError(earth))
        return heading
    }

    private mutating func complaint(
        about attitude: Attitude, _ sample: CompassSample, earth: MagneticField?, now: Uptime
    ) -> String? {
        guard attitude.horizontal > 1e-6 * attitude.strength else { return "the field points straight up or down" }
        guard let calibration else {
            return interference.complaint(aboutUncalibrated: attitude, up: sample.up, earth: earth, now: now)
        }
        let expected = calibration.expected(in: earth)
        // A level turn says little of the field at other tilts, and acceleration or unmeasured tilt looks like dip.
        let slack = 1 + (calibration.axis.map { sample.up.angle(to: $0) / 20 } ?? 0)
        let dipTolerance = sample.acceleration == nil ? 15 : 8 * slack + Self.swayAngle(sample)
        let complaints = [0, earth == nil ? 0 : calibration.localDip].map { anomaly in
            InterferenceDetector.complaint(
                about: attitude, strength: expected.strength, dip: expected.dip.map { $0 + anomaly },
                tolerance: (0.15 * slack, dipTolerance))
        }
        return complaints.contains(nil) ? nil : complaints[0]
    }

    /// The 68% bound, from each error as a field across the horizontal one. docs/compass.md explains it.
    private mutating func accuracy(of attitude: Attitude, _ sample: CompassSample, up: Vector, earth: MagneticField?)
        -> Double
    {
        let steepness = earth.map { tan(abs($0.dip).radians) } ?? abs(attitude.vertical) / attitude.horizontal
        var tilt = sample.acceleration == nil ? 3 : 0.5 + Self.swayAngle(sample) / 2
        var iron: Double
        if let calibration {
            let expected = calibration.expected(in: earth)
            iron =
                hypot(calibration.error * calibration.radius, attitude.strength - expected.strength)
                / attitude.horizontal
            if sample.acceleration == nil, let dip = expected.dip { tilt = max(tilt, abs(attitude.dip - dip)) }
            if let axis = calibration.axis {
                let doubt = calibration.earthStrength == nil && calibration.dip == nil ? 0.7 : 0.15
                iron = hypot(iron, max(steepness, 1) * sin(sample.up.angle(to: axis).radians) * doubt)
            }
        } else if let earth {
            // A driver whose scale is far off is compared by direction alone.
            let scale = (0.2...5).contains(attitude.strength / earth.strength) ? 1 : earth.strength / attitude.strength
            let difference = hypot(
                attitude.horizontal * scale - earth.horizontalStrength,
                attitude.vertical * scale + earth.strength * sin(earth.dip.radians))
            ironShare = max(ironShare, difference / earth.horizontalStrength)
            iron = max(0.25, 1.2 * ironShare)
        } else {
            iron = 1
        }
        // The heading of an axis that points at the sky means little.
        let lever = max((1 - up.y * up.y).squareRoot(), 0.01)
        let error = hypot(iron.degrees, hypot(tilt * steepness, 0.5 / lever))
        return min(max(error, Self.polarError(earth)), 180)
    }

    /// How far sideways acceleration may have turned "up", judging by its size.
    private static func swayAngle(_ sample: CompassSample) -> Double {
        guard let size = sample.acceleration?.length else { return 0 }
        return acos(min(size / 9.81, 9.81 / size, 0.98) / 0.98).degrees
    }

    /// NOAA calls a compass degraded below 6 µT of horizontal field, and unreliable below 2.
    private static func polarError(_ earth: MagneticField?) -> Double {
        earth.map { $0.horizontalStrength < 2 ? 180 : $0.horizontalStrength < 6 ? 120 / $0.horizontalStrength : 0 } ?? 0
    }
}
