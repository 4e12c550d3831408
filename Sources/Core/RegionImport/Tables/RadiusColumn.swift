import GeoFiles
import LocationSupport

/// A column of radii, with the unit that its title or another column gives.
struct RadiusColumn {
    /// What another column has held so far.
    private struct Contents {
        var hasUnits = false
        var hasOtherThanMetres = false
        var hasOtherText = false
        var hasDigits = false
    }

    private let index: Int
    private let columns: TableColumns
    /// Its neighbours, and those with "unit" in their titles, which may as well hold a vehicle or a flat.
    private var candidates: [Int: Contents] = [:]
    private var unitColumn: Int?

    init(at index: Int, of columns: TableColumns) {
        (self.index, self.columns) = (index, columns)
        for other in columns.titles.indices where other != index && other != columns[.name] {
            if abs(other - index) == 1 || columns.titles[other].hasAny(of: TableColumns.unitWords) {
                candidates[other] = Contents()
            }
        }
    }

    /// Call it for every row, and then `settle`.
    mutating func survey(_ row: CSV.Row) {
        for (other, var contents) in candidates {
            guard let word = row.cell(other) else { continue }
            if let metres = WrittenLength.metres(inUnit: word) {
                (contents.hasUnits, contents.hasOtherThanMetres) = (true, contents.hasOtherThanMetres || metres != 1)
            } else {
                (contents.hasOtherText, contents.hasDigits) = (
                    true, contents.hasDigits || word.contains(where: \.isNumber)
                )
            }
            candidates[other] = contents
        }
    }

    mutating func settle() throws(FileFault) {
        var doubtful: Title?
        for (other, contents) in candidates.sorted(by: { $0.key < $1.key }) {
            let title = columns.titles[other]
            let saysUnit = title.hasAny(of: TableColumns.unitWords)
            let holdsOnlyUnits = contents.hasUnits && !contents.hasOtherText
            if (saysUnit && title.words.contains("radius")) || (holdsOnlyUnits && (saysUnit || title.written.isEmpty)) {
                unitColumn = other
                return
            }
            let followsAsUnit = saysUnit && title.words.count == 1 && other == index + 1
            if contents.hasOtherThanMetres && (saysUnit || holdsOnlyUnits)
                || (followsAsUnit && contents.hasOtherText && !contents.hasDigits)
            {
                doubtful = title
            }
        }
        guard let doubtful else { return }
        throw columns.refusal(
            "\(doubtful.written.quoted) may give the unit of the radius; if so, call it radius unit, "
                + "and if not, rename it and move it away from that column")
    }

    /// Nil if the cell is empty. `decimalMarks` are those that the file may be written with.
    func metres(in row: CSV.Row, decimalMarks: Set<Character>) throws(FeatureFault) -> Double? {
        guard let text = row.cell(index) else { return nil }
        let (title, unit) = (columns.titles[index], row.cell(unitColumn))
        let readings = decimalMarks.compactMap {
            WrittenLength.radius(text, title: title, unit: unit, hasDecimalComma: $0 == ",")
        }
        guard Set(readings).count == 1 else {
            let written = [text, unit].compactMap(\.self).joined(separator: " ")
            throw FeatureFault(
                "the radius \(written.quoted) is not clear under the title \(title.written.quoted); "
                    + "write metres with no separator of thousands, under the title radius")
        }
        return readings[0]
    }
}
