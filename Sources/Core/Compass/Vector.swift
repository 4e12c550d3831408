import CEigen
import Glibc
import LocationSupport

/// x is right, y forward and z up.
package typealias Vector = SIMD3<Double>

extension Vector {
    package static let up = Vector(0, 0, 1)
    /// In radians.
    private static let goldenAngle = 2.399_963
    /// How many directions `evenlySpread` has.
    private static let spreadCount = 48
    /// Directions about 30° apart, on a golden-angle spiral.
    static let evenlySpread = (0..<spreadCount).map { index -> Vector in
        let (height, turn) = (1 - (2 * Double(index) + 1) / Double(spreadCount), Double(index) * goldenAngle)
        let radius = (1 - height * height).squareRoot()
        return Vector(radius * cos(turn), radius * sin(turn), height)
    }

    package var length: Double { dot(self).squareRoot() }
    var unit: Vector { self / length }

    func dot(_ other: Vector) -> Double { (self * other).sum() }

    func cross(_ other: Vector) -> Vector {
        Vector(y * other.z - z * other.y, z * other.x - x * other.z, x * other.y - y * other.x)
    }

    /// In degrees.
    func angle(to other: Vector) -> Double { atan2(cross(other).length, dot(other)).degrees }
}

extension [Vector] {
    var mean: Vector { reduce(.zero, +) / Double(count) }
}

extension [Double] {
    var median: Double { sorted()[count / 2] }
    var rootSumSquare: Double { reduce(0) { $0 + $1 * $1 }.squareRoot() }
    var rootMeanSquare: Double { rootSumSquare / Double(count).squareRoot() }
}

package struct Matrix: Sendable, Equatable, Codable, CustomStringConvertible {
    /// Bounds on a mount matrix, far outside those of a rotation, whose entries and determinant are at most 1.
    private static let largestEntry = 1e3
    private static let leastDeterminant = 1e-3
    /// How far a rotation's rows may be from unit vectors at right angles. It allows for sines with two decimals.
    private static let rotationTolerance = 0.03

    var x: Vector
    var y: Vector
    var z: Vector

    private enum CodingKeys: String, CodingKey {
        case x = "x"
        case y = "y"
        case z = "z"
    }

    package static let identity = Matrix(rows: Vector(1, 0, 0), Vector(0, 1, 0), Vector(0, 0, 1))

    package init(rows x: Vector, _ y: Vector, _ z: Vector) { (self.x, self.y, self.z) = (x, y, z) }

    /// The kernel's form, `a, b, c; d, e, f; g, h, i`. Nil unless it is nine numbers and can be inverted.
    package init?(_ text: String) {
        let numbers = text.split { $0 == "," || $0 == ";" || $0.isWhitespace }.map { Double($0) ?? .nan }
        guard numbers.count == 9, numbers.allSatisfy({ abs($0) < Self.largestEntry }) else { return nil }
        self.init(numbers)
        guard abs(determinant) > Self.leastDeterminant else { return nil }
    }

    /// Gives a vector's parts along the axes of something that points `degrees` clockwise of y.
    package init(turning degrees: Double) {
        let (sine, cosine) = (sin(degrees.radians), cos(degrees.radians))
        self.init(rows: Vector(cosine, -sine, 0), Vector(sine, cosine, 0), .up)
    }

    /// A rotation that takes `axis` to z.
    init(zAlong axis: Vector) {
        // Any unit vector that is not nearly parallel to the axis will do for the cross product.
        let right = (abs(axis.y) < 0.9 ? Vector(0, 1, 0) : Vector(1, 0, 0)).cross(axis).unit
        self.init(rows: right, axis.cross(right), axis)
    }

    private init(_ numbers: [Double]) {
        self.init(rows: Vector(numbers[0..<3]), Vector(numbers[3..<6]), Vector(numbers[6..<9]))
    }

    /// In the kernel's form.
    package var description: String {
        [x, y, z].map { row in
            row.indices.map { Int(exactly: row[$0])?.description ?? row[$0].description }.joined(separator: ", ")
        }.joined(separator: "; ")
    }

    /// Whether it only turns, and neither mirrors nor stretches.
    package var isRotation: Bool {
        [x.length - 1, y.length - 1, x.dot(y), (x.cross(y) - z).length].allSatisfy { abs($0) < Self.rotationTolerance }
    }

    var determinant: Double { x.dot(y.cross(z)) }
    var transposed: Matrix { Matrix(rows: Vector(x.x, y.x, z.x), Vector(x.y, y.y, z.y), Vector(x.z, y.z, z.z)) }
    var inverse: Matrix { Matrix(rows: y.cross(z), z.cross(x), x.cross(y)).transposed * (1 / determinant) }

    package static func * (matrix: Matrix, vector: Vector) -> Vector {
        Vector(matrix.x.dot(vector), matrix.y.dot(vector), matrix.z.dot(vector))
    }
    static func * (matrix: Matrix, factor: Double) -> Matrix {
        Matrix(rows: matrix.x * factor, matrix.y * factor, matrix.z * factor)
    }

    package static func * (left: Matrix, right: Matrix) -> Matrix {
        Matrix(rows: right.transposed * left.x, right.transposed * left.y, right.transposed * left.z)
    }
}

/// Each row is its coefficients and then its target. `deviations` are independent changes of the
/// solution, each of one standard deviation if the targets' is 1.
func leastSquares(_ rows: [Double], unknowns: Int) -> (solution: [Double], deviations: [[Double]])? {
    precondition(unknowns <= 11, "CEigen has room for no more")
    var solution = [Double](repeating: 0, count: unknowns)
    var deviations = [Double](repeating: 0, count: unknowns * unknowns)
    guard locationd_least_squares(rows, Int32(rows.count / (unknowns + 1)), Int32(unknowns), &solution, &deviations)
    else { return nil }
    return (solution, (0..<unknowns).map { Array(deviations[$0 * unknowns..<($0 + 1) * unknowns]) })
}
