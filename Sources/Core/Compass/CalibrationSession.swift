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

    /// Seconds without progress after which it gives up.
    package static let progressTimeout = 30.0
    /// Seconds that a level circle waits, in case it is only the start of a tumble.
    private static let levelDelay = 2.0
    /// How many further samples a tumbled fit must hold through.
    private static let samplesToConfirm = 40
    /// For this many fits, waiting for those samples counts as progress. After that, a session whose fit keeps changing
    /// runs into `progressTimeout`.
    private static let mostAwaitedCandidates = 3
    /// The error that a tumbled fit may have, in radians of the field's direction. A real room's field is uneven by a
    /// few percent, which no further tumbling averages out, so the second takes the place of the first as samples come.
    private static let tolerances = (first: 0.008, last: 0.024)
    private static let samplesOfTolerances = (first: 200.0, last: 450.0)
    /// How many samples of a rest at the start are kept.
    private static let mostRestSamples = 30
    /// At this many samples, every second one is dropped.
    private static let mostSamples = 600

    /// Seconds between fits. The period grows as the samples are thinned, up to the longest.
    private static let assessmentPeriod = 0.5
    private static let longestAssessmentPeriod = 2.0
    /// The shares of the reported coverage that stand for directions seen and for the fit's certainty.
    private static let directionsShare = 0.9
    private static let certaintyShare = 0.09
    /// Before there is a fit, the fields' extent gives up to this much coverage, at this many movements.
    private static let extentShare = 0.3
    private static let fullExtent = 40.0
    /// The least gain of coverage that counts as progress.
    private static let leastProgress = 0.005

    /// One movement is this share of the field, and at most `largestMovement` µT.
    private static let movementShare = 0.05
    private static let largestMovement = 3.0
    /// Movements away from the first sample that end the rest at the start.
    private static let movementsToStart = 2.5
    /// A board had one side up throughout if its mean "up" is longer than this.
    private static let steadyUp = 0.9
    /// Samples that are kept while the sensor holds still.
    private static let mostSamplesAtStop = 8
    private var samples: [CompassSample] = []
    /// The field at which the sensor last stopped, and how many samples it has given there.
    private var stop: (field: Vector, count: Int)?
    /// "Up" before the sensor first moved.
    private var rest: [Vector] = []
    private var hasMoved = false
    private var thinning = (every: 1, offered: 0)
    private var assessed: (offered: Int, at: Uptime)
    private var finding: CalibrationSamples.Finding?
    private var best: (coverage: Double, at: Uptime)
    /// The most coverage that the movement has shown, whether or not it fits.
    private var roughCoverage = 0.0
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
            finding = CalibrationSamples(samples: samples, rest: rest, tolerance: tolerance).assess()
            // A slow sensor needs longer than `progressTimeout` to confirm a fit.
            if wasAwaitingConfirmation { best.at = now }
        }
        assessed = (thinning.offered, now)
        roughCoverage = max(roughCoverage, coverageWithoutFit)
        var isLevelGood = false
        if case .fit(let calibration, let seen, let certainty) = finding {
            let reached =
                seen < 1 ? Self.directionsShare * seen : Self.directionsShare + Self.certaintyShare * min(certainty, 1)
            if reached >= best.coverage + Self.leastProgress { best = (reached, now) }
            if seen >= 1, certainty >= 1 {
                isLevelGood = calibration.isLevel
                let isDone = isLevelGood ? now - (levelSince ?? now) >= Self.levelDelay : confirms(calibration)
                if isDone { return .done(calibration) }
            }
        }
        levelSince = isLevelGood ? levelSince ?? now : nil
        guard now - best.at >= Self.progressTimeout, !isLevelGood else { return .collecting(coverage: coverage) }
        return .failed(reason: refusal)
    }

    private var coverage: Double { max(best.coverage, roughCoverage) }

    private var coverageWithoutFit: Double {
        guard hasMoved, let (low, high) = box else { return 0 }
        let extent = (high - low).length / Self.movement(near: pointwiseMax(high, -low)) / Self.fullExtent
        guard case .misfit(_, let seen) = finding else { return Self.extentShare * min(extent, 1) }
        return max(Self.extentShare * min(extent, 1), Self.directionsShare * min(seen, 1))
    }

    private var tolerance: Double {
        let (first, last) = Self.samplesOfTolerances
        let progress = min(max((Double(thinning.offered) - first) / (last - first), 0), 1)
        return Self.tolerances.first + (Self.tolerances.last - Self.tolerances.first) * progress
    }

    /// Whether the fit agrees with one made `samplesToConfirm` samples ago. A fit to one short sweep can underestimate
    /// its own error, which only later samples reveal.
    private mutating func confirms(_ calibration: Calibration) -> Bool {
        if let (earlier, offered) = candidate {
            guard thinning.offered - offered >= Self.samplesToConfirm else { return false }
            if calibration.difference(from: earlier) <= tolerance { return true }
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
        let up = samples.map(\.up).mean
        // A level circle is known as one only on an upright board, so these come before what the fit has found.
        if up.z < -Self.steadyUp {
            return "poor coverage: the accelerometer says that the board is upside down; if it is, set board-matrix "
                + "under [compass], and if not, reverse the signs of accelerometer-matrix"
        }
        if hasMoved, up.length > Self.steadyUp, up.angle(to: .up) >= CalibrationSamples.mostRoll {
            return "poor coverage: the board stayed at a slant or on its side; if it is mounted so, set board-matrix "
                + "under [compass], and if not, tip it further each way"
        }
        return switch finding {
        case .misfit(let reason, _):
            "poor fit: \(reason)"
        case .fit(_, let seen, _) where seen >= 1:
            "poor coverage or a poor fit: the result would be too uncertain; turn the sensor further, all the way "
                + "round, and keep it away from magnets, motors and loose iron"
        default:
            "poor coverage: only \(Int(coverage * 100))% of the directions needed were seen; tumble the sensor "
                + "in a figure of eight, or take it round a whole level circle"
        }
    }

    /// The change of field, in µT, that counts as one movement. It shrinks with a weak field, since some drivers
    /// misstate their scale.
    static func movement(near field: Vector) -> Double { min(movementShare * field.length, largestMovement) }

    /// Keeps only the first few samples at each stop, and thins the samples of a long session evenly.
    private mutating func keep(_ offered: CompassSample) {
        // An accelerometer that is busy for a part of the time is left out for all of it.
        if offered.acceleration == nil, samples.first?.acceleration != nil { samples = samples.map(\.withoutGravity) }
        let sample = samples.first?.acceleration == nil && !samples.isEmpty ? offered.withoutGravity : offered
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
}
