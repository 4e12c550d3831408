import GeoFiles
import Geodesy
import LocationSupport

extension TableColumns {
    /// The header must lie within both of these from the file's start.
    private static let searchedBytes = 65_536
    private static let searchedRows = 100
    private static let separators = ",;\t|"

    /// Of the first rows, by any separator, the one that is most like a header.
    static func find(in text: ArraySlice<UInt8>) throws(FileFault) -> (TableColumns, separator: UInt8) {
        var best: (columns: TableColumns, separator: UInt8)?
        var widest: [String] = []
        for separator in separators.utf8 {
            var rows: [CSV.Row] = []
            try? CSV.read(text.prefix(searchedBytes), separator: separator) { rows.append($0) }
            for row in rows.prefix(searchedRows) {
                if row.cells.count > widest.count { widest = row.cells }
                // A row with a place in it is no header, even if it is called "Hill Location".
                guard !row.cells.contains(where: isPlace) else { if best == nil { continue } else { break } }
                guard let columns = TableColumns(header: row), !columns.isSplitWrongly else { continue }
                if columns[.latitude] != nil { return (columns, separator) }
                if columns.roleCount > best?.columns.roleCount ?? 0 { best = (columns, separator) }
            }
        }
        if let best { return best }
        throw FileFault(
            "this is not GeoJSON, KML, KMZ or GPX, nor a table with a header that names its places; its columns are "
                + "\(widest.map(\.trimmed).listed). "
                + "Put name,latitude,longitude,radius above the rows, or call one column coordinates or WKT")
    }

    private static func isPlace(_ cell: String) -> Bool {
        WrittenPoint(cell).coordinate != nil || WKT.begins(cell)
            || (cell.contains(where: ".°".contains) && WrittenDegrees(cell) != nil)
    }

    /// As when `Lat, Lng;name` is split at its comma.
    private var isSplitWrongly: Bool {
        [self[.latitude], self[.longitude], self[.point], self[.shape]].contains { index in
            index.map { titles[$0].written.contains(where: Self.separators.dropFirst().contains) } == true
        }
    }
}
