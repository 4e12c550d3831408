import GeoFiles
import LocationSupport

/// A CSV file with a point in each row.
struct PointTable {
    private enum Column: CaseIterable {
        case name, latitude, longitude, radius, alarm

        /// Best first.
        var titles: [String] {
            switch self {
            case .name: ["identifier", "name", "title", "label", "place", "site", "id"]
            case .latitude: ["latitude", "lat", "y"]
            case .longitude: ["longitude", "lon", "lng", "long", "x"]
            case .radius: ["radius"]
            case .alarm: ["alarm"]
            }
        }
    }

    /// The header must lie within both of these from the file's start.
    private static let headerSearchBytes = 65_536
    private static let headerSearchRows = 100

    private let header: CSV.Row
    private var columns: [Column: Int] = [:]
    private var doubled: String?

    /// Nil if the row is not the header.
    private init?(header: CSV.Row) {
        self.header = header
        let titles = header.cells.map(Self.words)
        for column in Column.allCases {
            // A whole title is better than a word of one, as in "Site name" or "radius (m)".
            let exact = column.titles.lazy.map { title in titles.indices.filter { titles[$0] == [title] } }
            let partial = column.titles.lazy.filter { $0.count > 2 && $0 != "long" && $0 != "alarm" }.map { title in
                titles.indices.filter { titles[$0].contains(title) }
            }
            let matches =
                zip(column.titles, exact).first { !$1.isEmpty && $0 != "id" }?.1 ?? partial.first { !$0.isEmpty }
                ?? exact.first { !$0.isEmpty }
            columns[column] = matches?.first
            if column != .name, column != .alarm, matches?.count ?? 0 > 1 { doubled = column.titles[0] }
        }
        guard let latitude = columns[.latitude], let longitude = columns[.longitude], latitude != longitude else {
            return nil
        }
    }

    static func features(in text: [UInt8]) throws(FileFault) -> [Feature] {
        for separator in ",;\t|".utf8 {
            guard
                CSV(text.prefix(headerSearchBytes), separator: separator).rows.prefix(headerSearchRows).contains(
                    where: {
                        PointTable(header: $0) != nil
                    })
            else { continue }
            let csv = CSV(text[...], separator: separator)
            if let line = csv.openQuote { throw FileFault(line: line, "a quote opens here and never closes; close it") }
            guard let table = csv.rows.lazy.compactMap(PointTable.init).first else { continue }
            if let doubled = table.doubled {
                throw FileFault(line: table.header.line, "two columns could be the \(doubled); rename or remove one")
            }
            let rows = csv.rows.filter {
                $0.line > table.header.line && $0.cells != table.header.cells && !table.isComment($0)
            }
            let hasDecimalCommas = rows.contains { table.cell(.latitude, of: $0)?.contains(",") == true }
            return rows.map { table.feature(of: $0, hasDecimalCommas: hasDecimalCommas) }
        }
        throw FileFault(
            "this is not GeoJSON, KML, KMZ or GPX, nor a table with a header; for CSV, put name,latitude,longitude,radius above the rows"
        )
    }

    private static func words(_ title: String) -> [String] {
        title.lowercased().split { !$0.isLetter }.map(String.init)
    }

    private func isComment(_ row: CSV.Row) -> Bool {
        row.cells[0].hasPrefix("#") && cell(.latitude, of: row).flatMap(WrittenDegrees.init) == nil
    }

    private func cell(_ column: Column, of row: CSV.Row) -> String? {
        columns[column].flatMap { row.cells.dropFirst($0).first?.trimmed }.flatMap { $0.isEmpty ? nil : $0 }
    }

    private func feature(of row: CSV.Row, hasDecimalCommas: Bool) -> Feature {
        var feature = Feature(place: "line \(row.line)")
        (feature.name, feature.properties["alarm"]) = (cell(.name, of: row), cell(.alarm, of: row))
        func degrees(_ column: Column, _ axis: WrittenDegrees.Axis) -> Double {
            let text = cell(column, of: row)
            if let read = text.flatMap(WrittenDegrees.init), read.axis ?? axis == axis { return read.value }
            feature.problem =
                feature.problem ?? text.map { "\($0.quoted) is not a \(axis); write degrees, such as -33.857" }
                ?? "it has no \(axis)"
            return 0
        }
        if row.cells.dropFirst(header.cells.count).contains(where: { !$0.trimmed.isEmpty }) {
            feature.problem = "it has more cells than the header; put quotes around values that hold the separator"
        }
        if ["total", "sum", "average"].contains(feature.name?.lowercased()) {
            feature.problem = "it looks like a spreadsheet's sum; rename it if it is a place"
        }
        let (latitude, longitude) = (degrees(.latitude, .latitude), degrees(.longitude, .longitude))
        feature.points = [feature.coordinate(longitude: longitude, latitude: latitude)]
        if let text = cell(.radius, of: row), let column = columns[.radius] {
            let unit = Self.words(header.cells[column]).drop { $0 != "radius" }.dropFirst().last
            if let metres = WrittenLength.metres(text, unit: unit, hasDecimalComma: hasDecimalCommas) {
                feature.properties["radius"] = metres.description
            } else {
                feature.problem =
                    feature.problem
                    ?? "the radius \(text.quoted) is not clear; write metres with no separator of thousands, under the title radius"
            }
        }
        return feature
    }
}
