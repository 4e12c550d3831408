import LocationModel

/// x is right, y forward and z up.
package typealias Vector = SIMD3<Double>

extension Vector {
    package var length: Double { dot(self).squareRoot() }
    package var isFinite: Bool { x.isFinite && y.isFinite && z.isFinite }

    package func dot(_ other: Vector) -> Double { (self * other).sum() }

    package func cross(_ other: Vector) -> Vector {
        Vector(y * other.z - z * other.y, z * other.x - x * other.z, x * other.y - y * other.x)
    }
}

package struct Matrix: Sendable, Equatable, Codable {
    package var x: Vector
    package var y: Vector
    package var z: Vector

    package static let identity = Matrix(rows: Vector(1, 0, 0), Vector(0, 1, 0), Vector(0, 0, 1))

    package init(rows x: Vector, _ y: Vector, _ z: Vector) { (self.x, self.y, self.z) = (x, y, z) }

    /// The kernel's form, `a, b, c; d, e, f; g, h, i`. Nil unless it is nine numbers that flatten nothing.
    package init?(_ text: String) {
        let numbers = text.split { $0 == "," || $0 == ";" || $0.isWhitespace }.map { Double($0) ?? .nan }
        guard numbers.count == 9 else { return nil }
        self.init(rows: Vector(numbers[0..<3]), Vector(numbers[3..<6]), Vector(numbers[6..<9]))
        guard (1e-3...1e3).contains(abs(determinant)) else { return nil }
    }

    package var determinant: Double { x.dot(y.cross(z)) }

    package static func * (matrix: Matrix, vector: Vector) -> Vector {
        Vector(matrix.x.dot(vector), matrix.y.dot(vector), matrix.z.dot(vector))
    }
}
