import CCSV
import GeoFiles

/// Streams rows of cells, through libcsv. Empty rows are left out.
final class CSV {
    struct Row {
        let line: Int
        let cells: [String]
        /// Whether a quoted cell holds a line break.
        var spansLines = false
    }

    /// As many as a spreadsheet has.
    private static let mostColumns = 16_384

    private let take: (Row) throws(FileFault) -> Void
    private let stop = UnsafeMutablePointer<Bool>.allocate(capacity: 1)
    private var fault: FileFault? { didSet { stop.pointee = true } }
    private var cells: [String] = []
    private var line = 1
    private var breaksInCells = 0
    private var lastEnd: Int32 = 0

    static func read(_ text: ArraySlice<UInt8>, separator: UInt8, _ take: @escaping (Row) throws(FileFault) -> Void)
        throws(FileFault)
    {
        let csv = CSV(take)
        let isWhole = text.withUnsafeBytes { text in
            locationd_csv_read(
                text.baseAddress, text.count, separator,
                { CSV.owner($2)?.add(UnsafeRawBufferPointer(start: $0, count: $1)) },
                { CSV.owner($1)?.endRow(with: $0) }, Unmanaged.passUnretained(csv).toOpaque(), csv.stop)
        }
        if let fault = csv.fault { throw fault }
        guard isWhole else { throw FileFault(line: csv.line, "a quote opens here and never closes; close it") }
    }

    private init(_ take: @escaping (Row) throws(FileFault) -> Void) {
        self.take = take
        stop.initialize(to: false)
    }

    deinit { stop.deallocate() }

    private static func owner(_ context: UnsafeMutableRawPointer?) -> CSV? {
        context.map { Unmanaged<CSV>.fromOpaque($0).takeUnretainedValue() }.flatMap { $0.fault == nil ? $0 : nil }
    }

    private func add(_ bytes: UnsafeRawBufferPointer) {
        cells.append(String(decoding: bytes, as: UTF8.self))
        breaksInCells += bytes.indices.count { bytes[$0] == 0x0D || (bytes[$0] == 0x0A && bytes[..<$0].last != 0x0D) }
        if cells.count > Self.mostColumns {
            fault = FileFault(line: line, "this row has more than the limit of \(Self.mostColumns) cells")
        }
    }

    private func endRow(with end: Int32) {
        defer { (cells, lastEnd, breaksInCells) = ([], end, 0) }
        guard !(cells.isEmpty && lastEnd == 0x0D && end == 0x0A) else { return }
        if cells.contains(where: { !$0.allSatisfy(\.isWhitespace) }) {
            do { try take(Row(line: line, cells: cells, spansLines: breaksInCells > 0)) } catch { fault = error }
        }
        line += 1 + breaksInCells
    }
}
