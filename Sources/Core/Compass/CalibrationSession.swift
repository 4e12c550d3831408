import Glibc
import LocationSupport

/// Collects samples while the sensor is tumbled or taken round a level circle, until they give a good fit.
package struct CalibrationSession: Sendable {
    package enum Outcome: Equatable, Sendable {
        /// 1 is as much as is needed.
        case collecting(coverage: Double)
        case done(Calibration)
        case failed(reason: String)
    }

    private enum Finding {
        case misfit(String)
        /// `seen` is the share of the directions needed, and `certainty` the share of the precision.
        case fit(Calibration, seen: Double, certainty: Double)
    }

    /// Seconds without progress after which it gives up.
    package static let progressTimeout = 30.0
    /// Seconds that a level circle waits, in case it is only the start of a tumble.
    private static let levelDelay = 2.0
    /// How many further samples a tumbled fit must hold through.
    private static let samplesToConfirm = 40
    /// For this many fits, waiting for those samples counts as progress. After that, a session whose fit keeps changing
    /// runs into `progressTimeout`.
    private static let mostAwaitedCandidates = 3
    /// The error that a tumbled fit may have, in radians of the field's direction.
    private static let tolerance = 0.008
    /// At this many samples, every second one is dropped.
    private static let mostSamples = 600
    /// Degrees of a level circle that may lie between two samples.
    private static let widestGap = 50.0

    /// Seconds between fits. The period grows as the samples are thinned, up to the longest.
    private static let assessmentPeriod = 0.5
    private static let longestAssessmentPeriod = 2.0
    /// The shares of the reported coverage that stand for directions seen and for the fit's certainty.
    private static let directionsShare = 0.9
    private static let certaintyShare = 0.09
    /// The least gain of coverage that counts as progress.
    private static let leastProgress = 0.005

    /// One movement is this share of the field, and at most `largestMovement` µT.
    private static let movementShare = 0.05
    private static let largestMovement = 3.0
    /// Movements away from the first sample that end the rest at the start.
    private static let movementsToStart = 2.5
    /// Samples that are kept while the sensor holds still.
    private static let mostSamplesAtStop = 8
    /// No fit is tried with fewer samples, or with a smaller spread in movements.
    private static let leastSamples = 16
    private static let leastSpread = 1.5
    /// Above this spread in movements, the lack of a fit is blamed on a changing field.
    private static let spreadToExpectFit = 4.0

    /// How many of `Vector.evenlySpread` a tumble must reach. With an accelerometer, each tells more.
    private static let directionsWithGravity = 10.0
    private static let directionsWithoutGravity = 16.0
    /// Samples that a tumble needs.
    private static let tumbledSamples = 80.0
    /// The most that a tumble's corrected strength may scatter, as a share of it.
    private static let tumbledScatter = 0.04
    /// Degrees of scatter in the dip from which the two sensors disagree.
    private static let mostDipScatter = 15.0

    /// The error that a level fit may have, in radians of heading.
    private static let levelTolerance = 0.016
    /// The most that a level turn's corrected strength may scatter, as a share of the horizontal field.
    private static let levelScatter = 0.12
    /// A turn is level if `leastLevelPercent` of its samples tilt by fewer degrees than this.
    private static let mostRoll = 25.0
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
    /// The samples of a rest at the start: how many are needed, and how many are kept.
    private static let leastRestSamples = 20
    private static let mostRestSamples = 30
    /// Degrees by which "up" may scatter in that rest.
    private static let restScatter = 1.0
    /// Without a rest, the axis's error is estimated from the mean "up" of this many parts of the turn.
    private static let axisParts = 6
    /// Degrees of error that the axis may have.
    private static let axisTolerance = 0.4

    private static let changingField =
        "the field changed while the sensor turned; move it away from magnets, motors and loose iron, and try again"

    private var samples: [CompassSample] = []
    /// The field at which the sensor last stopped, and how many samples it has given there.
    private var stop: (field: Vector, count: Int)?
    /// "Up" before the sensor first moved.
    private var rest: [Vector] = []
    private var hasMoved = false
    private var thinning = (every: 1, offered: 0)
    private var assessed: (offered: Int, at: Uptime)
    private var finding: Finding?
    private var best: (coverage: Double, at: Uptime)
    private var levelSince: Uptime?
    private var candidate: (calibration: Calibration, offered: Int)?
    private var candidates = 0
    /// The bounding box of all fields so far. Its growth counts as progress while the arc is too short for a fit.
    private var box: (low: Vector, high: Vector)?

    package init(now: Uptime) {
        assessed = (0, now)
        best = (0, now)
    }

    /// Nil while there is no news.
    package mutating func add(_ sample: CompassSample, now: Uptime) -> Outcome? {
        keep(sample)
        let (low, high) = box ?? (sample.field, sample.field)
        let excess = (sample.field - sample.field.clamped(lowerBound: low, upperBound: high)).length
        if box == nil || excess > Self.movement(near: sample.field) {
            (box, best.at) = ((pointwiseMin(low, sample.field), pointwiseMax(high, sample.field)), now)
        }
        guard now - assessed.at >= min(Self.assessmentPeriod * Double(thinning.every), Self.longestAssessmentPeriod)
        else { return nil }
        if thinning.offered > assessed.offered {
            finding = assess()
            // A slow sensor needs longer than `progressTimeout` to confirm a fit.
            if wasAwaitingConfirmation { best.at = now }
        }
        assessed = (thinning.offered, now)
        var isLevelGood = false
        if case .fit(let calibration, let seen, let certainty) = finding {
            let coverage =
                seen < 1 ? Self.directionsShare * seen : Self.directionsShare + Self.certaintyShare * min(certainty, 1)
            if coverage >= best.coverage + Self.leastProgress { best = (coverage, now) }
            if seen >= 1, certainty >= 1 {
                isLevelGood = calibration.isLevel
                let isDone = isLevelGood ? now - (levelSince ?? now) >= Self.levelDelay : confirms(calibration)
                if isDone { return .done(calibration) }
            }
        }
        levelSince = isLevelGood ? levelSince ?? now : nil
        guard now - best.at >= Self.progressTimeout, !isLevelGood else { return .collecting(coverage: best.coverage) }
        return .failed(reason: refusal)
    }

    /// Whether the fit agrees with one made `samplesToConfirm` samples ago. A fit to one short sweep can underestimate
    /// its own error, which only later samples reveal.
    private mutating func confirms(_ calibration: Calibration) -> Bool {
        if let (earlier, offered) = candidate {
            guard thinning.offered - offered >= Self.samplesToConfirm else { return false }
            if calibration.difference(from: earlier) <= Self.tolerance { return true }
        }
        candidate = (calibration, thinning.offered)
        candidates += 1
        return false
    }

    /// As of the last assessment, so that the samples which end the wait count too.
    private var wasAwaitingConfirmation: Bool {
        guard let candidate, candidates <= Self.mostAwaitedCandidates else { return false }
        return assessed.offered - candidate.offered < Self.samplesToConfirm
    }

    private var refusal: String {
        switch finding {
        case .misfit(let reason):
            "poor fit: \(reason)"
        case .fit(_, let seen, _) where seen >= 1:
            "poor coverage or a poor fit: the result would be too uncertain; turn the sensor further, all the way "
                + "round, and keep it away from magnets, motors and loose iron"
        default:
            "poor coverage: only \(Int(best.coverage * 100))% of the directions needed were seen; tumble the sensor "
                + "in a figure of eight, or take it round a whole level circle"
        }
    }

    /// The change of field, in µT, that counts as one movement. It shrinks with a weak field, since some drivers
    /// misstate their scale.
    private static func movement(near field: Vector) -> Double { min(movementShare * field.length, largestMovement) }

    /// Keeps only the first few samples at each stop, and thins the samples of a long session evenly.
    private mutating func keep(_ sample: CompassSample) {
        let here = stop.flatMap { (sample.field - $0.field).length < Self.movement(near: $0.field) ? $0 : nil }
        stop = (here?.field ?? sample.field, (here?.count ?? 0) + 1)
        let first = samples.first?.field ?? sample.field
        if (sample.field - first).length > Self.movementsToStart * Self.movement(near: first) { hasMoved = true }
        if !hasMoved, rest.count < Self.mostRestSamples { rest.append(sample.up) }
        guard here?.count ?? 0 < Self.mostSamplesAtStop else { return }
        thinning.offered += 1
        if thinning.offered % thinning.every == 0 { samples.append(sample) }
        guard samples.count == Self.mostSamples else { return }
        samples = stride(from: 1, to: samples.count, by: 2).map { samples[$0] }
        thinning.every *= 2
    }

    /// Nil while the sensor has moved too little to tell anything.
    private func assess() -> Finding? {
        let mean = samples.map(\.field).mean
        let spread = samples.map { ($0.field - mean).length }.rootMeanSquare / Self.movement(near: mean)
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
        guard let fit = IronFit(samples.map { CompassSample(field: $0.field) }, axis: axis),
            case .fit(let calibration, let seen, let certainty) = Self.levelFinding(fit, axis: axis, hasRocked: false)
        else { return nil }
        return .fit(calibration, seen: seen, certainty: min(certainty, Self.axisTolerance / axisError))
    }

    private var tumbledFinding: Finding? {
        guard let fit = IronFit(samples, axis: nil), fit.strengthScatter(isLevel: false) <= Self.tumbledScatter else {
            return nil
        }
        guard fit.dipScatter < Self.mostDipScatter else {
            return .misfit(
                "the accelerometer disagrees with the magnetometer; move more gently, or check mount-matrix and "
                    + "accelerometer-matrix under [compass]")
        }
        let calibration = fit.tumbled
        let needed = samples[0].acceleration == nil ? Self.directionsWithoutGravity : Self.directionsWithGravity
        let seen = min(Self.directions(in: fit) / needed, Double(samples.count) / Self.tumbledSamples)
        return .fit(calibration, seen: seen, certainty: Self.tolerance / calibration.error)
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
