import Glibc
import LocationModel

/// Collects samples while the sensor is tumbled or taken round a level circle, until they give a good fit.
package struct CalibrationSession {
    package enum Outcome: Equatable {
        /// 1 is as much as is needed.
        case collecting(coverage: Double)
        case done(Calibration)
        case failed(reason: String)
    }

    /// Seconds without new directions after which it gives up, and seconds allowed for a fit once there are enough.
    package static let patience = 30.0
    private static let timeToFit = 15.0
    private static let mostSamples = 4000
    private static let sectors = 12
    /// Evenly spread over the sphere, of which `neededDirections` must be visited.
    private static let directions = (0..<48).map { index -> Vector in
        let (height, turn) = (1 - (2 * Double(index) + 1) / 48, Double(index) * 2.399_963)
        return Vector(
            (1 - height * height).squareRoot() * cos(turn), (1 - height * height).squareRoot() * sin(turn), height)
    }
    private static let neededDirections = 26.0

    private var samples: [CompassSample] = []
    private var cells: [SIMD3<Int>: Int] = [:]
    private var cellSize: Double?
    private var assessed: (count: Int, at: Uptime)
    private var coverage = 0.0
    private var best: (coverage: Double, at: Uptime)

    package init(now: Uptime) {
        assessed = (0, now)
        best = (0, now)
    }

    /// Nil while there is no news.
    package mutating func add(_ sample: CompassSample, now: Uptime) -> Outcome? {
        // Sizes are relative, since some drivers misstate their scale. Holding still adds nothing.
        let size = cellSize ?? max(sample.field.length / 100, 1e-6)
        cellSize = size
        let cell = SIMD3<Int>(
            (sample.field / size).clamped(lowerBound: Vector(repeating: -1e9), upperBound: Vector(repeating: 1e9)),
            rounding: .down)
        if cells[cell, default: 0] < 2, samples.count < Self.mostSamples {
            cells[cell, default: 0] += 1
            samples.append(sample)
        }
        guard now - assessed.at >= 0.25 else { return nil }
        if samples.count > assessed.count, let calibration = assess() { return .done(calibration) }
        assessed = (samples.count, now)
        if coverage > best.coverage { best = (coverage, now) }
        guard now - best.at >= (best.coverage >= 1 ? Self.timeToFit : Self.patience) else {
            return .collecting(coverage: best.coverage)
        }
        return .failed(
            reason: best.coverage >= 1
                ? "poor fit: the field changed while the sensor turned; move it away from magnets, motors and loose iron, and try again"
                : "poor coverage: only \(Int(best.coverage * 100))% of the directions needed were seen; tumble the sensor in a figure of eight, or take it round a whole level circle"
        )
    }

    private mutating func assess() -> Calibration? {
        let all = samples.map(\.field)
        let mean = all.mean
        // Noise around one direction is a little sphere of its own.
        guard all.count >= 12, all.map({ ($0 - mean).length }).rootMeanSquare > 0.04 * mean.length else { return nil }
        let (fields, axis) = levelTurn ?? (all, nil)
        guard let center = IronFit.center(of: fields, axis: axis) else { return nil }
        coverage = min(
            axis.map { Self.circleCoverage(fields, center: center, axis: $0) }
                ?? Self.sphereCoverage(fields, center: center), 1)
        guard coverage >= 1, fields.count >= (axis == nil ? 80 : 24), let fit = IronFit(fields, axis: axis) else {
            return nil
        }
        // A level turn's radius is only the horizontal field, so the same noise is a larger share of it.
        let isGood =
            axis == nil
            ? fit.scatter <= 0.035 && fit.calibration.error <= 0.02
            : fit.scatter <= 0.06 && fit.calibration.error <= 0.035
        return isGood ? fit.calibration : nil
    }

    /// Nil if the sensor has been tilted far from one plane.
    private var levelTurn: (fields: [Vector], axis: Vector?)? {
        let axis = samples.map(\.up).mean.unit
        guard samples[0].acceleration == nil else {
            guard samples.count(where: { $0.up.angle(to: axis) < 15 }) * 10 >= samples.count * 9 else { return nil }
            // A boat rolls as it turns, and only its upright moments lie on the circle.
            return (samples.filter { $0.up.angle(to: axis) < 3 }.map(\.field), axis)
        }
        let fields = samples.map(\.field)
        let mean = fields.mean
        let offsets = fields.map { $0 - mean }
        let size = offsets.map(\.length).rootMeanSquare
        guard let plane = leastSquares(offsets.map { [$0.x, $0.y, $0.z] }), hypot(plane[0], plane[1]) < 0.5 else {
            return nil
        }
        return offsets.map { $0.z - plane[0] * $0.x - plane[1] * $0.y }.rootMeanSquare < 0.12 * size
            ? (fields, axis) : nil
    }

    private static func circleCoverage(_ fields: [Vector], center: Vector, axis: Vector) -> Double {
        let rotation = Matrix(zAlong: axis)
        let visited = Set(
            fields.map { rotation * ($0 - center) }.map {
                (atan2($0.x, $0.y).degrees.compassDegrees / 360 * Double(sectors)).rounded(.down)
            })
        return Double(visited.count) / Double(sectors)
    }

    private static func sphereCoverage(_ fields: [Vector], center: Vector) -> Double {
        let visited = Set(
            fields.compactMap { field in
                directions.indices.max { directions[$0].dot(field - center) < directions[$1].dot(field - center) }
            })
        return Double(visited.count) / neededDirections
    }
}
