import GeoFiles
import Geodesy
import LocationModel
import LocationSupport

/// A CSV file with a point or a shape in each row.
///
/// It is read twice, since what a cell means can depend on the rest of its column. No row is kept in between.
final class Table {
    private let columns: TableColumns
    private let separator: UInt8
    private var axes: [DegreesColumn] = []
    private var radius: RadiusColumn?
    private var count = 0
    private var hasPlaces = false
    /// The marks that the latitudes have. A column of points or of WKT has decimal points in any language.
    private var decimalMarks: Set<Character> = []
    /// The columns that are titled as hemispheres, and have had a word.
    private var filledHemisphereColumns: Set<Int> = []
    private let hemisphereColumns: [Int]

    static func features(in text: ArraySlice<UInt8>, nameColumn: String?, limit: Int) throws(FileFault) -> [Feature] {
        var (columns, separator) = try TableColumns.find(in: text)
        try columns.settle(nameColumn: nameColumn)
        let table = Table(columns, separator: separator)
        try CSV.read(text, separator: separator) { row throws(FileFault) in try table.survey(row, limit: limit) }
        try table.settle()
        var features: [Feature] = []
        try CSV.read(text, separator: separator) { if table.isData($0) { features.append(table.feature(of: $0)) } }
        return features
    }

    private init(_ columns: TableColumns, separator: UInt8) {
        (self.columns, self.separator) = (columns, separator)
        hemisphereColumns = columns.titles.indices.filter(columns.namesHemisphere)
        if let latitude = columns[.latitude], let longitude = columns[.longitude] {
            axes = [DegreesColumn(.latitude, at: latitude, of: columns), .init(.longitude, at: longitude, of: columns)]
        }
        radius = columns[.radius].map { RadiusColumn(at: $0, of: columns) }
    }

    private func isData(_ row: CSV.Row) -> Bool {
        row.line > columns.header.line && row.cells != columns.header.cells
            && (!row.cells[0].hasPrefix("#") || hasPlace(row))
    }

    private func hasPlace(_ row: CSV.Row) -> Bool {
        axes.first?.isReadable(in: row) == true || wkt(in: row) != nil
            || row.cell(columns[.point]).flatMap { WrittenPoint($0).coordinate } != nil
    }

    private func wkt(in row: CSV.Row) -> String? {
        [TableColumns.Role.shape, .point].lazy.compactMap { row.cell(self.columns[$0]) }.first(where: WKT.begins)
    }

    private func survey(_ row: CSV.Row, limit: Int) throws(FileFault) {
        guard isData(row) else { return }
        count += 1
        try Feature.check(count: count, limit: limit)
        if row.spansLines, hidesRows(row) {
            throw FileFault(line: row.line, "a quote opens here and takes in the rows below; close it, or remove it")
        }
        if count == 1, !hasPlace(row), givesUnits(row) {
            throw FileFault(line: row.line, "this row seems to give units; put them in the titles, as in longitude (W)")
        }
        hasPlaces = hasPlaces || hasPlace(row)
        filledHemisphereColumns.formUnion(hemisphereColumns.filter { row.cell($0)?.first?.isLetter == true })
        if let latitude = row.cell(columns[.latitude]), WrittenDegrees(latitude) != nil {
            decimalMarks.formUnion(latitude.filter(".,".contains))
        }
        for index in axes.indices { axes[index].survey(row) }
        radius?.survey(row)
        guard let text = row.cell(columns[.point]), !WKT.begins(text) else { return }
        guard columns.firstAxis == nil, let pair = plainPair(text) else { return }
        // Square brackets are how GeoJSON writes a position, with the longitude first.
        if text.hasPrefix("[") || (abs(pair.longitude) <= 90 && (90...180).contains(abs(pair.latitude).nextDown)) {
            throw columns.refusal(
                "\(text.quoted) on line \(row.line) may have the longitude first; call its column lon/lat or lat/lon")
        }
    }

    /// Whether a stray quote has joined lines that are each a row with a place.
    private func hidesRows(_ row: CSV.Row) -> Bool {
        let mark = Character(Unicode.Scalar(separator))
        return row.cells.joined(separator: String(mark)).split(whereSeparator: \.isNewline).count { line in
            let cells = line.split(separator: mark, omittingEmptySubsequences: false).map(String.init)
            guard axes.isEmpty else { return axes.allSatisfy { $0.isReadable(in: CSV.Row(line: 0, cells: cells)) } }
            return hasPlace(CSV.Row(line: 0, cells: cells))
        } > 1
    }

    private func settle() throws(FileFault) {
        for axis in axes { try axis.settle() }
        try radius?.settle()
        if let unused = filledHemisphereColumns.subtracting(axes.compactMap(\.hemisphereColumn)).min()
            ?? signedPointColumn
        {
            throw columns.refusal(
                "the hemisphere that \(columns.titles[unused].written.quoted) gives cannot be read; "
                    + "write N, S, E or W behind each number, and take it away there")
        }
        if decimalMarks.contains(",") { decimalMarks = [","] }
        if decimalMarks.isEmpty { decimalMarks = separator == UInt8(ascii: ",") ? ["."] : [".", ","] }
        guard axes.isEmpty, count > 0, !hasPlaces, columns.firstAxis == nil else { return }
        throw columns.refusal("no row has coordinates or WKT; call their columns latitude and longitude")
    }

    /// The column of points, if its title is such as "Coordinates (S/W)".
    private var signedPointColumn: Int? {
        columns[.point].flatMap { index in
            let title = columns.titles[index]
            let isSigned = title.words.dropFirst().contains { word in
                [Hemispheres(.latitude), Hemispheres(.longitude)].contains { $0.isNegative(word) == true }
            }
            return isSigned && !title.hasAny(of: ["n", "north", "negative"]) ? index : nil
        }
    }

    /// As in `,deg S,deg W,km` under the header.
    private func givesUnits(_ row: CSV.Row) -> Bool {
        let signs = [(TableColumns.Role.latitude, WrittenDegrees.Axis.latitude), (.longitude, .longitude)].map {
            role, axis in
            row.cell(columns[role]).map { Hemispheres(axis).sign(of: Title("deg " + $0)) } ?? .usual
        }
        let unit = row.cell(columns[.radius]).flatMap {
            WrittenLength.metres(inUnit: $0.filter { !"()[]".contains($0) })
        }
        return signs != [.usual, .usual] || unit ?? 1 != 1
    }

    private func feature(of row: CSV.Row) -> Feature {
        var feature = Feature(place: "line \(row.line)")
        (feature.name, feature.properties["alarm"]) = (row.cell(columns[.name]), row.cell(columns[.alarm]))
        do throws(FeatureFault) {
            if row.cells.dropFirst(columns.titles.count).contains(where: { !$0.trimmed.isEmpty }) {
                feature.mayStandForAny = true
                throw FeatureFault(
                    "it has more cells than the header; put quotes around values that hold the separator")
            }
            if ["total", "sum", "average"].contains(feature.name?.lowercased()) {
                throw FeatureFault("it looks like a spreadsheet's sum; rename it if it is a place")
            }
            try addPlace(of: row, to: &feature)
            feature.properties["radius"] = try radius?.metres(in: row, decimalMarks: decimalMarks)?.description
        } catch {
            feature.problem = feature.problem ?? error.reason
        }
        return feature
    }

    private func addPlace(of row: CSV.Row, to feature: inout Feature) throws(FeatureFault) {
        // Beside an area, a latitude is only its middle, unless the row has a radius too.
        if let text = wkt(in: row),
            axes.first?.isReadable(in: row) != true || (row.cell(columns[.radius]) == nil && WKT.isArea(text))
        {
            return try WKT.read(text, into: &feature)
        }
        if !axes.isEmpty {
            let (latitude, longitude) = (try axes[0].degrees(in: row), try axes[1].degrees(in: row))
            feature.points = [feature.coordinate(longitude: longitude, latitude: latitude)]
            return
        }
        guard let text = row.cell(columns[.point]) else {
            throw FeatureFault(row.cell(columns[.shape]).map { "\($0.quoted) is not WKT" } ?? "it has no coordinates")
        }
        if columns.firstAxis == .longitude, let pair = plainPair(text) {
            feature.points = [feature.coordinate(longitude: pair.latitude, latitude: pair.longitude)]
            return
        }
        switch WrittenPoint(text) {
        case .point(let point): feature.points = [point]
        case .unreadable(let cure): throw FeatureFault("cannot read \(text.quoted); \(cure)")
        case .shortPlusCode: throw FeatureFault("\(text.quoted) is a short Plus Code; write all of it")
        case .words: throw FeatureFault("\(text.quoted) is not coordinates; \(WrittenPoint.usualForms)")
        }
    }

    /// Two numbers with nothing to tell which is the latitude. The first is given as that.
    private func plainPair(_ text: String) -> Coordinate? {
        text.contains(where: \.isLetter) ? nil : Coordinate(written: text.filter { !"()[]{}".contains($0) })
    }
}
