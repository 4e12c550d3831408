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
    /// How many more samples must bear a tumbled fit out.
    private static let samplesToConfirm = 40
    /// Fits whose wait for those samples counts as progress. A fit that never settles must still be refused.
    private static let mostAwaitedCandidates = 3
    private static let tolerance = 0.008
    private static let mostSamples = 600
    /// Degrees of a level circle that may lie between two samples.
    private static let widestGap = 50.0
    private static let changingField =
        "the field changed while the sensor turned; move it away from magnets, motors and loose iron, and try again"

    private var samples: [CompassSample] = []
    /// Where the sensor last came to, and how many samples it has given there.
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
    /// A short arc gives no fit to measure progress by, but its box grows.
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
        guard now - assessed.at >= min(0.5 * Double(thinning.every), 2) else { return nil }
        if thinning.offered > assessed.offered {
            finding = assess()
            // A slow sensor needs longer than `progressTimeout` to confirm a fit.
            if wasAwaitingConfirmation { best.at = now }
        }
        assessed = (thinning.offered, now)
        var isLevelGood = false
        if case .fit(let calibration, let seen, let certainty) = finding {
            let coverage = seen < 1 ? 0.9 * seen : 0.9 + 0.09 * min(certainty, 1)
            if coverage >= best.coverage + 0.005 { best = (coverage, now) }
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

    /// A fit to one short sweep can be surer than it has a right to be. Only samples that it has not seen show that.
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

    /// A change of field that is more than noise. It is relative too, since some drivers misstate their scale.
    private static func movement(near field: Vector) -> Double { min(0.05 * field.length, 3) }

    /// Holding still adds little, and a long session keeps an even share of its samples.
    private mutating func keep(_ sample: CompassSample) {
        let here = stop.flatMap { (sample.field - $0.field).length < Self.movement(near: $0.field) ? $0 : nil }
        stop = (here?.field ?? sample.field, (here?.count ?? 0) + 1)
        let first = samples.first?.field ?? sample.field
        if (sample.field - first).length > 2.5 * Self.movement(near: first) { hasMoved = true }
        if !hasMoved, rest.count < 30 { rest.append(sample.up) }
        guard here?.count ?? 0 < 8 else { return }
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
        guard samples.count >= 16, spread > 1.5 else { return nil }
        guard let axis = levelAxis else { return tumbledFinding ?? (spread > 4 ? .misfit(Self.changingField) : nil) }
        // A boat's accelerometer shows how it rolls, but a car's shows mostly how it steers and brakes.
        let usualUp = Vector((0..<3).map { index in samples.map { $0.up[index] }.median })
        let tilt = samples.map { $0.up.angle(to: usualUp) }.median
        if samples[0].acceleration != nil, tilt > 1.5, let fit = IronFit(samples, axis: axis),
            tilt > 2 * fit.dipScatter,
            let finding = Self.levelFinding(fit, axis: axis, hasRocked: tilt > 4)
        {
            return finding
        }
        return flatFinding(meanUp: axis) ?? (spread > 4 ? .misfit(Self.changingField) : nil)
    }

    private func flatFinding(meanUp: Vector) -> Finding? {
        // Turning pushes "up" outward, so a rest before the turn shows it best.
        let rested = rest.count >= 20 && rest.map { $0.angle(to: rest.mean) }.rootMeanSquare < 1
        let axis = rested ? rest.mean.unit : meanUp
        let parts = (0..<6).map { samples[$0 * samples.count / 6..<($0 + 1) * samples.count / 6].map(\.up).mean }
        let axisDoubt = rested ? 0 : parts.map { $0.angle(to: axis) }.rootMeanSquare / 6.squareRoot()
        guard let fit = IronFit(samples.map { CompassSample(field: $0.field) }, axis: axis),
            case .fit(let calibration, let seen, let certainty) = Self.levelFinding(fit, axis: axis, hasRocked: false)
        else { return nil }
        return .fit(calibration, seen: seen, certainty: min(certainty, 0.4 / axisDoubt))
    }

    private var tumbledFinding: Finding? {
        guard let fit = IronFit(samples, axis: nil), fit.strengthScatter(isLevel: false) <= 0.04 else { return nil }
        guard fit.dipScatter < 15 else {
            return .misfit(
                "the accelerometer disagrees with the magnetometer; move more gently, or check mount-matrix and "
                    + "accelerometer-matrix under [compass]")
        }
        // Gravity adds to what each direction tells.
        let (calibration, needed) = (fit.tumbled, samples[0].acceleration == nil ? 16.0 : 10)
        let seen = min(Self.directions(in: fit) / needed, Double(samples.count) / 80)
        return .fit(calibration, seen: seen, certainty: Self.tolerance / calibration.error)
    }

    private static func levelFinding(_ fit: IronFit, axis: Vector, hasRocked: Bool) -> Finding? {
        guard fit.strengthScatter(isLevel: true) <= 0.12 else { return nil }
        let calibration = fit.level(about: axis, hasRocked: hasRocked)
        return .fit(calibration, seen: circleCoverage(of: fit, axis: axis), certainty: 0.016 / calibration.error)
    }

    /// Nil if the sensor has been tilted further than a boat rolls.
    private var levelAxis: Vector? {
        guard samples[0].acceleration == nil else {
            let axis = samples.map(\.up).mean.unit
            let isLevel = samples.count { $0.up.angle(to: axis) < 25 } * 50 >= samples.count * 49
            return isLevel && axis.angle(to: .up) < 25 ? axis : nil
        }
        let mean = samples.map(\.field).mean
        let offsets = samples.map { $0.field - mean }
        guard let plane = leastSquares(offsets.flatMap { [$0.x, $0.y, $0.z] }, unknowns: 2)?.solution,
            hypot(plane[0], plane[1]) < 0.27
        else { return nil }
        let thickness = offsets.map { $0.z - plane[0] * $0.x - plane[1] * $0.y }.rootMeanSquare
        return thickness < 0.2 * offsets.map(\.length).rootMeanSquare ? .up : nil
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
