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
        var parser = csv_parser()
        csv_init(&parser, UInt8(CSV_REPALL_NL))
        defer { csv_free(&parser) }
        csv_set_delim(&parser, separator)
        let context = Unmanaged.passUnretained(self).toOpaque()
        let onCell: @convention(c) (UnsafeMutableRawPointer?, Int, UnsafeMutableRawPointer?) -> Void = {
            bytes, count, context in
            CSV.owner(context)?.cells.append(
                String(decoding: UnsafeRawBufferPointer(start: bytes, count: count), as: UTF8.self))
        }
        let onRow: @convention(c) (Int32, UnsafeMutableRawPointer?) -> Void = { CSV.owner($1)?.endRow(with: $0) }
        _ = text.withUnsafeBytes { csv_parse(&parser, $0.baseAddress, $0.count, onCell, onRow, context) }
        // Strict only now, since a quote within a cell is how people write seconds of arc.
        csv_set_opts(&parser, UInt8(CSV_STRICT | CSV_STRICT_FINI))
        if csv_fini(&parser, onCell, onRow, context) != 0 { openQuote = line }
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
