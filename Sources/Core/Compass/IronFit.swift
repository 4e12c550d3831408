import Glibc
import LocationModel

/// Finds the iron that bends the Earth's field, which is round, into what a turning sensor reads.
struct IronFit {
    /// No mounting that is fit for a compass stretches the field more than this.
    private static let mostStretch = 2.0

    private(set) var calibration: Calibration
    /// How far the corrected samples scatter about the sphere or circle, as a share of its radius.
    let scatter: Double

    /// An ellipsoid through `fields` or, given the `axis` of a level turn, an ellipse.
    init?(_ fields: [Vector], axis: Vector?) {
        func fit(_ fields: [Vector]) -> Calibration? {
            axis.map { Self.ellipse(fields, axis: $0) } ?? Self.ellipsoid(fields)
        }
        func misses(_ fields: [Vector], _ fitted: Calibration) -> [Double] {
            fields.map { abs(fitted.plain($0).length / fitted.radius - 1) }
        }
        // The axes are read one after another, so a quick turn leaves a few samples that belong nowhere.
        var kept = fields
        for _ in 0..<2 {
            guard let rough = fit(kept) else { return nil }
            let all = misses(fields, rough)
            let limit = 4.5 * all.sorted()[all.count / 2] + 1e-3
            kept = zip(fields, all).filter { $1 <= limit }.map(\.0)
        }
        let halves = [0, 1].compactMap { half in fit(kept.indices.filter { $0 / 2 % 2 == half }.map { kept[$0] }) }
        guard kept.count * 10 >= fields.count * 8, let whole = fit(kept), halves.count == 2 else { return nil }
        calibration = whole
        scatter = misses(kept, whole).rootMeanSquare
        // Two halves of the samples disagree by twice the error of the whole.
        let disagreement = kept.map { halves[0].plain($0).angle(to: halves[1].plain($0)).radians }.rootMeanSquare
        calibration.error = hypot(disagreement / 2, scatter / 2)
    }

    /// The centre of the best sphere or circle, which needs far less coverage than the full fit.
    static func center(of fields: [Vector], axis: Vector?) -> Vector? {
        guard let frame = Frame(fields, axis: axis) else { return nil }
        let rows = frame.points.map {
            axis == nil ? [$0.x, $0.y, $0.z, 1, $0.dot($0)] : [$0.x, $0.y, 1, $0.x * $0.x + $0.y * $0.y]
        }
        return leastSquares(rows).map { frame.restore(Vector($0[0], $0[1], axis == nil ? $0[2] : 0) / 2) }
    }

    /// The samples centred, scaled to about 1 and with z along the axis, which keeps the equations well-conditioned.
    private struct Frame {
        let rotation: Matrix
        let mean: Vector
        let scale: Double
        let points: [Vector]

        init?(_ fields: [Vector], axis: Vector?) {
            let (rotation, mean) = (axis.map(Matrix.init(zAlong:)) ?? .identity, fields.mean)
            let scale = fields.map { ($0 - mean).length }.rootMeanSquare
            guard scale > 0 else { return nil }
            (self.rotation, self.mean, self.scale) = (rotation, mean, scale)
            points = fields.map { rotation * ($0 - mean) / scale }
        }

        func restore(_ point: Vector) -> Vector { rotation.transposed * point * scale + mean }
    }

    /// Fixing the quadric's trace, and not its constant, makes the fit the same wherever the origin lies.
    private static func ellipsoid(_ fields: [Vector]) -> Calibration? {
        guard let frame = Frame(fields, axis: nil) else { return nil }
        let rows = frame.points.map { point -> [Double] in
            let (square, twice) = (point * point, point * 2)
            return [
                square.z - square.x, square.z - square.y, -twice.x * point.y, -twice.x * point.z, -twice.y * point.z,
                twice.x, twice.y, twice.z, 1, square.sum(),
            ]
        }
        guard let terms = leastSquares(rows) else { return nil }
        let quadric = Matrix(
            rows: Vector(1 + terms[0], terms[2], terms[3]), Vector(terms[2], 1 + terms[1], terms[4]),
            Vector(terms[3], terms[4], 1 - terms[0] - terms[1]))
        let center = quadric.inverse * Vector(terms[5..<8])
        let level = terms[8] + center.dot(quadric * center)
        guard let (root, stretch) = quadric.squareRoot, stretch <= mostStretch, level > 0 else { return nil }
        let gain = cbrt(root.determinant)
        return Calibration(
            offset: frame.restore(center), matrix: root * (1 / gain), radius: level.squareRoot() / gain * frame.scale,
            axis: nil, error: 0)
    }

    private static func ellipse(_ fields: [Vector], axis: Vector) -> Calibration? {
        guard let frame = Frame(fields, axis: axis) else { return nil }
        let rows = frame.points.map { point -> [Double] in
            let (square, twice) = (point * point, point * 2)
            return [square.y - square.x, -twice.x * point.y, twice.x, twice.y, 1, square.x + square.y]
        }
        guard let terms = leastSquares(rows) else { return nil }
        var quadric = Matrix(rows: Vector(1 + terms[0], terms[1], 0), Vector(terms[1], 1 - terms[0], 0), .up)
        var center = quadric.inverse * Vector(terms[2], terms[3], 0)
        let level = terms[4] + center.dot(quadric * center)
        let gain = quadric.determinant.squareRoot()
        (quadric.x, quadric.y) = (quadric.x / gain, quadric.y / gain)
        guard let (root, stretch) = quadric.squareRoot, stretch <= mostStretch, level > 0 else { return nil }
        // How z follows the turn gives the soft iron between it and the plane, which is taken to be symmetric.
        let slopes = frame.points.map { point -> [Double] in
            let round = root * (point - center)
            return [round.x, round.y, 1, point.z]
        }
        guard let slope = leastSquares(slopes), hypot(slope[0], slope[1]) < 0.5 else { return nil }
        center.z = slope[2]
        var distortion = root.inverse
        (distortion.x.z, distortion.y.z, distortion.z) = (slope[0], slope[1], Vector(slope[0], slope[1], 1))
        return Calibration(
            offset: frame.restore(center), matrix: frame.rotation.transposed * (distortion.inverse * frame.rotation),
            radius: (level / gain).squareRoot() * frame.scale, axis: axis, error: 0)
    }
}

extension Calibration {
    /// The corrected field, without the vertical part that a level turn leaves open.
    fileprivate func plain(_ field: Vector) -> Vector {
        let corrected = matrix * (field - offset)
        return axis.map { corrected - $0 * corrected.dot($0) } ?? corrected
    }
}

extension Matrix {
    /// A rotation that takes `axis` to z.
    init(zAlong axis: Vector) {
        let right = (abs(axis.y) < 0.9 ? Vector(0, 1, 0) : Vector(1, 0, 0)).cross(axis).unit
        self.init(rows: right, axis.cross(right), axis)
    }
}
