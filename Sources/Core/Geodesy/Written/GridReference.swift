import CGeographic
import LocationModel

/// UTM, such as `32T 379039 4834113`, and MGRS, such as `32T LP 79039 34113`.
enum GridReference {
    /// The bands of 8° of latitude, from 80° S.
    private static let bands = Array("CDEFGHJKLMNPQRSTUVWX")
    /// Degrees by which a point may lie outside the band that is named, as on a map sheet that straddles two.
    private static let bandTolerance = 0.5

    /// Nil if the text has neither shape.
    static func reading(of text: String) -> WrittenPoint? {
        let runs = runs(in: text).drop { ["UTM", "MGRS", "USNG", "ZONE"].contains($0.uppercased()) }
        guard let first = runs.first, first.count <= 2, let zone = Int32(first), (1...60).contains(zone) else {
            return nil
        }
        let letters = runs.dropFirst().prefix { $0.allSatisfy(\.isLetter) }.joined()
        let rest = runs.dropFirst().drop { $0.allSatisfy(\.isLetter) }
        return letters.count == 3
            ? mgrs(zone: zone, letters: String(letters), numbers: Array(rest))
            : utm(zone: zone, letters: letters.uppercased(), rest: rest.map { $0.uppercased() })
    }

    /// Runs of letters, and of digits with their decimal point.
    private static func runs(in text: String) -> [String] {
        var runs: [String] = []
        for word in text.split(whereSeparator: { $0.isWhitespace || ",;:".contains($0) }) {
            var rest = word
            while let first = rest.first {
                runs.append(String(rest.prefix { $0.isLetter == first.isLetter }))
                rest = rest.drop { $0.isLetter == first.isLetter }
            }
        }
        return runs
    }

    private static func mgrs(zone: Int32, letters: String, numbers: [String]) -> WrittenPoint? {
        let digits = numbers.joined()
        // "12 Elm 3456" is an address.
        guard (1...2).contains(numbers.count), digits.allSatisfy(\.isNumber),
            digits.count >= (letters == letters.uppercased() ? 4 : 8)
        else { return nil }
        var (latitude, longitude) = (0.0, 0.0)
        guard numbers[0].count == numbers.last?.count,
            locationd_mgrs_reverse("\(zone)\(letters)\(digits)", &latitude, &longitude)
        else { return .unreadable(cure: "MGRS has no such square; write it like 32T LP 79039 34113") }
        return .point(Coordinate(latitude: latitude, longitude: longitude))
    }

    private static func utm(zone: Int32, letters: String, rest: [String]) -> WrittenPoint? {
        let units = ["M", "E", "N", "ME", "MN"]
        let numbers = rest.filter { !units.contains($0) }.map { Double($0) }
        // No easting is below 100 km, which tells these from degrees and minutes.
        guard numbers.count == 2, let first = numbers[0], let second = numbers[1], first >= 100_000 else { return nil }
        let isNorthingFirst = rest.dropFirst().first?.last == "N" && rest.last?.last == "E"
        let (easting, northing) = isNorthingFirst ? (second, first) : (first, second)
        let letters = letters.count == 2 && letters.last == "E" ? String(letters.dropLast()) : letters
        func point(isNorth: Bool) -> Coordinate? {
            var (latitude, longitude) = (0.0, 0.0)
            guard locationd_utm_reverse(zone, isNorth, easting, northing, &latitude, &longitude) else { return nil }
            return Coordinate(latitude: latitude, longitude: longitude)
        }
        var readings: Set<Coordinate?> = [nil]
        if ["N", "NORTH", "S", "SOUTH"].contains(letters) { readings.insert(point(isNorth: letters.first == "N")) }
        if letters.count == 1, let band = letters.first.flatMap(bands.firstIndex) {
            let south = Double(band * 8 - 80)
            let north = band == bands.count - 1 ? 84 : south + 8
            let range = south - bandTolerance...north + bandTolerance
            readings.insert(point(isNorth: south >= 0).flatMap { range.contains($0.latitude) ? $0 : nil })
        }
        let points = readings.compactMap(\.self)
        guard points.count < 2 else {
            return .unreadable(
                cure: "S is both a band in the north and the south; write \(zone) north or \(zone) south")
        }
        return points.first.map(WrittenPoint.point)
            ?? .unreadable(cure: "UTM has no such place; write zone, band, easting and northing: 32T 379039 4834113")
    }
}
