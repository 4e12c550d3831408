import Glibc
import LocationSupport

/// Finds the iron that bends the Earth's field into what a turning sensor reads.
///
/// The corrected field must keep its strength and, where "up" is known, its dip. Gauss-Newton steps minimise both
/// misses, each weighted by its own scatter, so a swaying accelerometer counts for little. The fit's covariance says
/// how wrong it may be in directions that were never seen.
struct IronFit {
    /// Lengths are measured from the samples' mean, in units of their spread.
    private struct Reading {
        let point: Vector
        let up: Vector?
        /// How much "up" changes from one sample to the next.
        let swing: Vector
    }

    private struct Model {
        static let termCount = 11

        /// Hard iron (3), soft iron (5), the field's horizontal and vertical parts, and the accelerometer's lag.
        let terms: [Double]
        let offset: Vector
        let matrix: Matrix
        let horizontal, vertical: Double

        init(_ terms: [Double]) {
            self.terms = terms
            offset = Vector(terms[0..<3])
            matrix = Matrix(
                rows: Vector(1 + terms[3] - terms[4] / 2, terms[5], terms[6]),
                Vector(terms[5], 1 - terms[3] - terms[4] / 2, terms[7]), Vector(terms[6], terms[7], 1 + terms[4]))
            (horizontal, vertical) = (terms[8], terms[9])
        }

        var strength: Double { (horizontal * horizontal + vertical * vertical).squareRoot() }
        func moved(by change: [Double]) -> Model { Model(zip(terms, change).map(+)) }
        func correct(_ point: Vector) -> Vector { matrix * (point - offset) }
        /// Corrects for the lag between the two sensors' samples, which in a steady turn would look like iron.
        func up(of reading: Reading) -> Vector? { reading.up.map { ($0 + reading.swing * terms[10]).unit } }

        /// The misses of strength and of dip, scaled back to uncorrected units. Otherwise the fit could lower them by
        /// shrinking an axis, and the noise with it.
        func misses(_ reading: Reading) -> SIMD2<Double> {
            let field = correct(reading.point)
            let outward = field.unit
            let ofStrength = (field.length - strength) / (matrix * outward).length
            guard let up = up(of: reading) else { return SIMD2(ofStrength, 0) }
            let across = (field - up * field.dot(up)).unit
            let meridian = up * outward.dot(across) - across * outward.dot(up)
            return SIMD2(ofStrength, -(across * horizontal + up * vertical).dot(meridian) / (matrix * meridian).length)
        }
    }

    /// Gauss-Newton steps in one fit.
    private static let steps = 8
    /// The standard deviation of each soft iron term before any sample is seen, as a share of the gain.
    private static let usualSoftIron = 0.12
    /// A fit with a larger soft iron term is refused: no mounting that is fit for a compass has so much.
    private static let mostSoftIron = 0.45
    /// Steps after which the misses are taken for noise.
    private static let settlingSteps = 3
    /// A sample is left out if it misses by more than this many median misses, plus `leastOutlier`.
    private static let outlierMultiple = 6.0
    /// In units of the samples' spread, as is `leastNoise`.
    private static let leastOutlier = 0.01
    private static let leastNoise = 0.002
    /// A fit that keeps fewer of the samples is refused.
    private static let leastKeptPercent = 80
    /// How many runs of consecutive misses are summed to measure drift.
    private static let runCount = 24
    /// The change of a term by which its slope is measured.
    private static let nudge = 1e-6
    /// The weight of a prior that holds its term at zero.
    private static let pinningWeight = 1e4
    /// The weight of the prior that keeps the first guess solvable when the samples lie in a plane.
    private static let sphereDamping = 0.01
    /// Degrees between the headings at which a level calibration's error is predicted.
    private static let headingSpacing = 30.0

    private let model: Model
    /// The model moved by one standard deviation, in each independent way.
    private let perturbed: [Model]
    private let mean: Vector
    private let scale: Double
    private let scatter: SIMD2<Double>
    /// The corrected samples that agree with the fit.
    let kept: [(field: Vector, up: Vector?)]

    /// `axis` is that of a level turn, which stands for "up" where there is no accelerometer.
    init?(_ samples: [CompassSample], axis: Vector?) {
        let mean = samples.map(\.field).mean
        let scale = samples.map { ($0.field - mean).length }.rootMeanSquare
        let points = samples.indices.map { index in
            Reading(
                point: (samples[index].field - mean) / scale, up: samples[index].acceleration?.unit ?? axis,
                swing: (samples[min(index + 1, samples.count - 1)].up - samples[max(index - 1, 0)].up) / 2)
        }
        guard var model = Self.sphere(through: points) else { return nil }
        // A turn that is taken to be flat says nothing of the gain along its axis.
        let isFlat = axis != nil && samples[0].acceleration == nil
        var (perturbed, kept, scatter) = ([Model](), points, SIMD2<Double>.zero)
        let terms = 0..<Model.termCount
        for step in 0..<Self.steps {
            // The axes are read one after another, so a quick turn leaves a few samples that belong nowhere.
            let all = points.map(model.misses)
            guard all.allSatisfy({ $0.sum().isFinite }) else { return nil }
            let medians = SIMD2([0, 1].map { kind in all.map { abs($0[kind]) }.median })
            let limit = Self.outlierMultiple * medians + Self.leastOutlier
            let agreeing = all.indices.filter { abs(all[$0].x) <= limit.x && abs(all[$0].y) <= limit.y }
            kept = agreeing.map { points[$0] }
            let misses = agreeing.map { all[$0] }
            scatter = SIMD2(misses.map(\.x).rootMeanSquare, misses.map(\.y).rootMeanSquare)
            // Until the fit has settled, its misses say nothing of the noise.
            let noise =
                step < Self.settlingSteps
                ? SIMD2(scatter.x, max(scatter.x, scatter.y)) + Self.leastNoise
                : SIMD2(Self.noise(in: misses.map(\.x)), Self.noise(in: misses.map(\.y)))
            let nudged = terms.map { term in model.moved(by: terms.map { $0 == term ? Self.nudge : 0 }) }
            var rows: [Double] = []
            for (sample, miss) in zip(kept, misses) {
                let slopes = nudged.map { ($0.misses(sample) - miss) / Self.nudge / noise }
                for kind in 0..<2 {
                    for slope in slopes { rows.append(slope[kind]) }
                    rows.append(-miss[kind] / noise[kind])
                }
            }
            // Priors: a term that the samples do not determine keeps its value, and soft iron is pulled towards zero.
            for term in terms {
                let isSoft = (3..<8).contains(term)
                let weight = term == 4 && isFlat ? Self.pinningWeight : isSoft ? 1 / Self.usualSoftIron : 1
                rows += terms.map { $0 == term ? weight : 0 } + [isSoft ? -model.terms[term] * weight : 0]
            }
            guard let (change, deviations) = leastSquares(rows, unknowns: terms.count) else { return nil }
            model = model.moved(by: change)
            perturbed = deviations.map(model.moved)
        }
        guard kept.count * 100 >= points.count * Self.leastKeptPercent,
            model.terms[3..<8].allSatisfy({ abs($0) < Self.mostSoftIron }),
            model.horizontal > 0
        else { return nil }
        (self.model, self.perturbed, self.mean, self.scale, self.scatter) = (model, perturbed, mean, scale, scatter)
        self.kept = kept.map { (model.correct($0.point), model.up(of: $0)) }
    }

    /// How far the corrected strength scatters, as a share of the field or, after a level turn, of its horizontal part.
    func strengthScatter(isLevel: Bool) -> Double { scatter.x / (isLevel ? model.horizontal : model.strength) }
    /// In degrees.
    var dipScatter: Double { (scatter.y / model.strength).degrees }

    /// The calibration for every attitude.
    var tumbled: Calibration {
        let inverse = model.matrix.inverse
        let errors = Vector.evenlySpread.map { direction in
            let point = inverse * (direction * model.strength) + model.offset
            return perturbed.map { $0.correct(point).angle(to: direction).radians }.rootSumSquare
        }
        return Calibration(
            offset: model.offset * scale + mean, matrix: model.matrix, radius: model.strength * scale, axis: nil,
            // The direction can err along two axes, and only one of them changes the heading: hence the √2.
            error: errors.rootMeanSquare / 2.squareRoot(), dip: kept[0].up == nil ? nil : dip)
    }

    /// The calibration for attitudes near that of a level turn. The dip is known only if the sensor rocked.
    func level(about axis: Vector, hasRocked: Bool) -> Calibration {
        let (inverse, toBoard) = (model.matrix.inverse, Matrix(zAlong: axis).transposed)
        let errors = stride(from: 0.0, to: 360, by: Self.headingSpacing).map { heading in
            let across = toBoard * Vector(sin(heading.radians), cos(heading.radians), 0)
            let point = inverse * (across * model.horizontal + axis * model.vertical) + model.offset
            return perturbed.map { $0.correct(point).dot(across.cross(axis)) / model.horizontal }.rootSumSquare
        }
        return Calibration(
            offset: (model.offset + inverse * (axis * model.vertical)) * scale + mean, matrix: model.matrix,
            radius: model.horizontal * scale, axis: axis, error: errors.rootMeanSquare, dip: hasRocked ? dip : nil)
    }

    private var dip: Double { atan2(-model.vertical, model.horizontal).degrees }

    /// The noise of one sample. Misses that drift together, as when the field changes, do not average out, so the noise
    /// is also measured on sums of consecutive misses, and the larger figure counts.
    private static func noise(in misses: [Double]) -> Double {
        let length = max(misses.count / runCount, 1)
        let runs = stride(from: 0, through: misses.count - length, by: length).map {
            misses[$0..<$0 + length].reduce(0, +) / Double(length).squareRoot()
        }
        return max(misses.rootMeanSquare, runs.rootMeanSquare, leastNoise)
    }

    /// The first guess, with no soft iron, for which the equations are linear.
    private static func sphere(through readings: [Reading]) -> Model? {
        let points = readings.map { ($0.point, $0.up) }
        var rows = (0..<5).flatMap { term in (0...5).map { $0 == term ? sphereDamping : 0 } }
        for (point, up) in points {
            rows += [point.x, point.y, point.z, 1, 0, point.dot(point) / 2]
            if let up { rows += [up.x, up.y, up.z, 0, 1, point.dot(up)] }
        }
        guard let terms = leastSquares(rows, unknowns: 5)?.solution else { return nil }
        let center = Vector(terms[0..<3])
        let horizontal = points.map { point, up in (up.map((point - center).cross) ?? point - center).length }
        return Model(terms[0..<3] + [0, 0, 0, 0, 0, horizontal.rootMeanSquare, terms[4], 0])
    }
}
