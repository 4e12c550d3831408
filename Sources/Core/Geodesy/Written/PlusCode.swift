import LocationModel
import LocationSupport

/// An Open Location Code, such as `8FM9MG22+22`, or a short one without its first digits, such as `MG22+22`.
package struct PlusCode: Equatable, Sendable {
    private static let alphabet = Array("23456789CFGHJMPQRVWX")
    private static let digitsBeforePlus = 8
    /// So many digits come in pairs of latitude and longitude. Each later one picks a cell of 5 rows and 4 columns.
    private static let pairedDigits = 10
    private static let mostDigits = 15

    private let digits: [Int]
    private let omittedDigits: Int

    /// Nil if the text does not start with a code.
    static func reading(of text: String) -> WrittenPoint? {
        let word = text.prefix { !$0.isWhitespace && $0 != "," }
        let halves = word.uppercased().split(separator: "+", omittingEmptySubsequences: false)
        guard halves.count == 2, [4, 6, digitsBeforePlus].contains(halves[0].count) else { return nil }
        let omitted = digitsBeforePlus - halves[0].count
        // A full code for a large area is filled up with zeros.
        let isPadded = omitted == 0 && halves[1].isEmpty
        let letters = isPadded ? Array(halves[0].reversed().drop { $0 == "0" }.reversed()) : Array(halves.joined())
        let digits = letters.compactMap(alphabet.firstIndex)
        guard digits.count == letters.count, !digits.isEmpty else { return nil }
        let cut = WrittenPoint.unreadable(cure: "this Plus Code is cut short or mistyped; copy all of it")
        guard isPadded ? digits.count.isMultiple(of: 2) : halves[1].count >= 2 else { return cut }
        let code = PlusCode(digits: Array(digits.prefix(mostDigits - omitted)), omittedDigits: omitted)
        guard omitted == 0 else {
            let locality = text.dropFirst(word.count).drop { $0 == "," || $0.isWhitespace }
            return .shortPlusCode(code, locality: String(locality))
        }
        let point = Coordinate(latitude: code.offset.y - 90, longitude: code.offset.x - 180)
        return point.isValid ? .point(point) : cut
    }

    /// Of all the points that a short code can mean, the nearest to `reference`.
    package func point(near reference: Coordinate) -> Coordinate {
        let period = omittedDigits == 2 ? 20.0 : 1.0
        let wanted = SIMD2(reference.longitude + 180, reference.latitude + 90)
        var found = offset + ((wanted - offset) / period).rounded(.toNearestOrEven) * period
        found.y += found.y > 180 ? -period : found.y < 0 ? period : 0
        return Coordinate(latitude: found.y - 90, longitude: (found.x - 180).signedDegrees)
    }

    /// Degrees east and north from the corner of the area that the omitted digits name to the middle of the code's.
    private var offset: SIMD2<Double> {
        var (corner, size) = (SIMD2<Double>.zero, SIMD2<Double>(400, 400))
        for (place, digit) in (Array(repeating: 0, count: omittedDigits) + digits).enumerated() {
            if place < Self.pairedDigits {
                let axis = 1 - place % 2
                size[axis] /= 20
                corner[axis] += size[axis] * Double(digit)
            } else {
                size /= SIMD2(4, 5)
                corner += size * SIMD2(Double(digit % 4), Double(digit / 4))
            }
        }
        return corner + size / 2
    }
}
