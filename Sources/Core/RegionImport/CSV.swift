import CCSV

/// Rows of cells, through libcsv.
final class CSV {
    struct Row {
        let line: Int
        let cells: [String]
    }

    private(set) var rows: [Row] = []
    /// The line on which a quote opens that never closes.
    private(set) var openQuote: Int?
    private var cells: [String] = []
    private var line = 1
    private var lastEnd: Int32 = 0

    init(_ text: ArraySlice<UInt8>, separator: UInt8) {
        let isWhole = text.withUnsafeBytes { text in
            locationd_csv_read(
                text.baseAddress, text.count, separator,
                { bytes, count, context in
                    CSV.owner(context)?.cells.append(
                        String(decoding: UnsafeRawBufferPointer(start: bytes, count: count), as: UTF8.self))
                }, { CSV.owner($1)?.endRow(with: $0) }, Unmanaged.passUnretained(self).toOpaque())
        }
        if !isWhole { openQuote = line }
    }

    private static func owner(_ context: UnsafeMutableRawPointer?) -> CSV? {
        context.map { Unmanaged<CSV>.fromOpaque($0).takeUnretainedValue() }
    }

    private func endRow(with end: Int32) {
        defer { (cells, lastEnd) = ([], end) }
        guard !(cells.isEmpty && lastEnd == 0x0D && end == 0x0A) else { return }
        if cells.contains(where: { !$0.allSatisfy(\.isWhitespace) }) { rows.append(Row(line: line, cells: cells)) }
        line += 1 + cells.reduce(0) { $0 + $1.count(where: \.isNewline) }
    }
}
