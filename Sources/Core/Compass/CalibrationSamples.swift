import Glibc

/// Fits the samples of a calibration as a tumble or as a level circle, and says how good the result is.
struct CalibrationSamples {
    enum Finding {
        case misfit(String, seen: Double = 0)
        /// `seen` is the share of the directions needed, and `certainty` the share of the precision.
        case fit(Calibration, seen: Double, certainty: Double)
    }

    /// No fit is tried with fewer samples, or with a smaller spread in movements.
    private static let leastSamples = 16
    private static let leastSpread = 1.5
    /// Above this spread in movements, the lack of a fit is blamed on a changing field.
    private static let spreadToExpectFit = 4.0

    /// Degrees of a level circle that may lie between two samples.
    private static let widestGap = 50.0

    /// How many of `Vector.evenlySpread` a tumble must reach. With an accelerometer, each tells more.
    private static let directionsWithGravity = 10.0
    private static let directionsWithoutGravity = 16.0
    /// Samples that a tumble needs.
    private static let tumbledSamples = 80.0
    /// The most that a tumble's corrected strength may scatter, as a share of it.
    private static let tumbledScatter = 0.05
    /// Degrees of scatter in the dip from which the two sensors disagree.
    private static let mostDipScatter = 15.0
    /// A tumble is brisk if the acceleration's size scatters by more than this share. Real ones reach 0.6.
    private static let briskShare = 0.1
    /// Degrees of scatter in the dip from which a brisk tumble's accelerometer would mislead the fit.
    private static let mostBriskDipScatter = 10.0

    /// The error that a level fit may have, in radians of heading.
    private static let levelTolerance = 0.016
    /// The most that a level turn's corrected strength may scatter, as a share of the horizontal field.
    private static let levelScatter = 0.12
    /// A turn is level if `leastLevelPercent` of its samples tilt by fewer degrees than this.
    static let mostRoll = 25.0
    private static let leastLevelPercent = 98
    /// Without an accelerometer, it is level if its fields lie in a plane of a lesser slope than this: 15°.
    private static let steepestPlane = 0.27
    /// How far they may scatter about that plane, as a share of their spread.
    private static let thickestPlane = 0.2
    /// The accelerometer is used if the median tilt exceeds this many degrees, and `rollToScatter` times the dip's
    /// scatter.
    private static let leastRoll = 1.5
    private static let rollToScatter = 2.0
    /// Degrees of median tilt above which a level turn also measures the dip.
    private static let rollToShowDip = 4.0
    /// How many samples of a rest at the start are needed.
    private static let leastRestSamples = 20
    /// Degrees by which "up" may scatter in that rest.
    private static let restScatter = 1.0
    /// Without a rest, the axis's error is estimated from the mean "up" of this many parts of the turn.
    private static let axisParts = 6
    /// Degrees of error that the axis may have.
    private static let axisTolerance = 0.4

    private static let changingField =
        "the field changed while the sensor turned; move it away from magnets, motors and loose iron, and try again"

    let samples: [CompassSample]
    /// "Up" before the sensor first moved.
    let rest: [Vector]
    /// The error that a tumbled fit may have, in radians of the field's direction.
    let tolerance: Double

    /// Nil while the sensor has moved too little to tell anything.
    func assess() -> Finding? {
        let mean = samples.map(\.field).mean
        let spread = samples.map { ($0.field - mean).length }.rootMeanSquare / CalibrationSession.movement(near: mean)
        guard samples.count >= Self.leastSamples, spread > Self.leastSpread else { return nil }
        guard let axis = levelAxis else {
            return tumbledFinding ?? (spread > Self.spreadToExpectFit ? .misfit(Self.changingField) : nil)
        }
        // A boat's accelerometer shows how it rolls, but a car's shows mostly how it steers and brakes.
        let usualUp = Vector((0..<3).map { index in samples.map { $0.up[index] }.median })
        let tilt = samples.map { $0.up.angle(to: usualUp) }.median
        if samples[0].acceleration != nil, tilt > Self.leastRoll, let fit = IronFit(samples, axis: axis),
            tilt > Self.rollToScatter * fit.dipScatter,
            let finding = Self.levelFinding(fit, axis: axis, hasRocked: tilt > Self.rollToShowDip)
        {
            return finding
        }
        return flatFinding(meanUp: axis) ?? (spread > Self.spreadToExpectFit ? .misfit(Self.changingField) : nil)
    }

    private func flatFinding(meanUp: Vector) -> Finding? {
        // Turning pushes "up" outward, so a rest before the turn shows it best.
        let rested =
            rest.count >= Self.leastRestSamples
            && rest.map { $0.angle(to: rest.mean) }.rootMeanSquare < Self.restScatter
        let axis = rested ? rest.mean.unit : meanUp
        let count = Self.axisParts
        let parts = (0..<count).map { part in
            samples[part * samples.count / count..<(part + 1) * samples.count / count].map(\.up).mean
        }
        let axisError = rested ? 0 : parts.map { $0.angle(to: axis) }.rootMeanSquare / Double(count).squareRoot()
        guard let fit = IronFit(samples.map(\.withoutGravity), axis: axis),
            case .fit(let calibration, let seen, let certainty) = Self.levelFinding(fit, axis: axis, hasRocked: false)
        else { return nil }
        return .fit(calibration, seen: seen, certainty: min(certainty, Self.axisTolerance / axisError))
    }

    /// The accelerometer helps a gentle tumble. In a brisk one it feels the hand more than gravity, and is left out.
    private var tumbledFinding: Finding? {
        let sizes = samples.compactMap(\.acceleration?.length)
        let usualSize = sizes.isEmpty ? 0 : sizes.median
        let isBrisk = !sizes.isEmpty && sizes.map { $0 / usualSize - 1 }.rootMeanSquare > Self.briskShare
        let withGravity = sizes.isEmpty ? nil : Self.tumbledFit(samples)
        if let withGravity, withGravity.dipScatter < (isBrisk ? Self.mostBriskDipScatter : Self.mostDipScatter) {
            return tumbledFinding(withGravity, directionsNeeded: Self.directionsWithGravity)
        }
        guard let fit = Self.tumbledFit(samples.map(\.withoutGravity)) else { return nil }
        guard isBrisk || sizes.isEmpty else {
            // A first short sweep may fit no "up" yet, whatever the axes are.
            guard withGravity != nil || Self.directions(in: fit) >= Self.directionsWithoutGravity else { return nil }
            return .misfit(
                "the accelerometer disagrees with the magnetometer; check mount-matrix and accelerometer-matrix under "
                    + "[compass]", seen: Self.directions(in: fit) / Self.directionsWithoutGravity)
        }
        return tumbledFinding(fit, directionsNeeded: Self.directionsWithoutGravity)
    }

    private func tumbledFinding(_ fit: IronFit, directionsNeeded: Double) -> Finding {
        let calibration = fit.tumbled
        let seen = min(Self.directions(in: fit) / directionsNeeded, Double(samples.count) / Self.tumbledSamples)
        return .fit(calibration, seen: seen, certainty: tolerance / calibration.error)
    }

    private static func tumbledFit(_ samples: [CompassSample]) -> IronFit? {
        IronFit(samples, axis: nil).flatMap { $0.strengthScatter(isLevel: false) <= tumbledScatter ? $0 : nil }
    }

    private static func levelFinding(_ fit: IronFit, axis: Vector, hasRocked: Bool) -> Finding? {
        guard fit.strengthScatter(isLevel: true) <= levelScatter else { return nil }
        let calibration = fit.level(about: axis, hasRocked: hasRocked)
        return .fit(
            calibration, seen: circleCoverage(of: fit, axis: axis), certainty: levelTolerance / calibration.error)
    }

    /// Nil if the sensor has been tilted further than a boat rolls.
    private var levelAxis: Vector? {
        guard samples[0].acceleration == nil else {
            let axis = samples.map(\.up).mean.unit
            let level = samples.count { $0.up.angle(to: axis) < Self.mostRoll }
            let isLevel = level * 100 >= samples.count * Self.leastLevelPercent
            return isLevel && axis.angle(to: .up) < Self.mostRoll ? axis : nil
        }
        let mean = samples.map(\.field).mean
        let offsets = samples.map { $0.field - mean }
        guard let plane = leastSquares(offsets.flatMap { [$0.x, $0.y, $0.z] }, unknowns: 2)?.solution,
            hypot(plane[0], plane[1]) < Self.steepestPlane
        else { return nil }
        let thickness = offsets.map { $0.z - plane[0] * $0.x - plane[1] * $0.y }.rootMeanSquare
        return thickness < Self.thickestPlane * offsets.map(\.length).rootMeanSquare ? .up : nil
    }

    private static func circleCoverage(of fit: IronFit, axis: Vector) -> Double {
        let headings = fit.kept.map { Attitude(field: $0.field, up: $0.up ?? axis).magneticHeading }.sorted()
        let gaps = zip(headings, headings.dropFirst() + [headings[0] + 360]).map { $1 - $0 }
        return 1 - gaps.reduce(0) { $0 + max($1 - widestGap, 0) } / (360 - widestGap)
    }

    private static func directions(in fit: IronFit) -> Double {
        let all = Vector.evenlySpread
        let nearest = fit.kept.map { field, _ in all.indices.max { all[$0].dot(field) < all[$1].dot(field) } }
        return Double(Set(nearest).count)
    }
}
