import GeoFiles
import Glibc

/// One of GeoNames' files: tab-separated UTF-8 without quoting.
enum GeoNamesTable {
    /// How much of the start is searched for the zero bytes of UTF-16 or a binary file.
    private static let sniffedBytes = 4096

    typealias Cell = UnsafeBufferPointer<UInt8>

    /// The cells last only as long as the call to `take`, which says whether it could use them.
    static func read(_ bytes: UnsafeRawBufferPointer, columns: Int, like example: String, _ take: ([Cell]) -> Bool)
        throws(FileFault)
    {
        let text = bytes.assumingMemoryBound(to: UInt8.self)
        guard !text.starts(with: "PK\u{3}\u{4}".utf8) else { throw FileFault("this is a zip archive; unpack it") }
        guard !text.prefix(sniffedBytes).contains(0) else {
            throw FileFault("this is not UTF-8 text; save it as UTF-8")
        }
        var (number, rows) = (0, 0)
        var cells: [Cell] = []
        var fault: FileFault?
        Cell(rebasing: text.dropFirst(text.starts(with: "\u{FEFF}".utf8) ? 3 : 0)).forEachPart(between: "\n") { line in
            number += 1
            guard fault == nil, line.contains(where: { $0 > 0x20 }), line.first != UInt8(ascii: "#") else { return }
            cells.removeAll(keepingCapacity: true)
            Cell(rebasing: line.dropLast(line.last == 0x0D ? 1 : 0)).forEachPart(between: "\t") { cells.append($0) }
            rows += 1
            if String(validating: line, as: UTF8.self) == nil {
                fault = FileFault(line: number, "this is not UTF-8 text; save it as UTF-8")
            } else if line.dropLast().contains(0x0D) || cells.count < columns || !take(cells) {
                fault = FileFault(
                    line: number, "this is not a row of a GeoNames file like \(example); use it unchanged")
            }
        }
        if let fault { throw fault }
        guard rows > 0 else { throw FileFault("the file is empty; name one like \(example)") }
    }
}

extension UnsafeBufferPointer<UInt8> {
    var text: String { String(decoding: self, as: UTF8.self) }

    func forEachPart(between separator: Unicode.Scalar, _ take: (Self) -> Void) {
        guard var start = baseAddress else { return }
        let end = start + count
        while let found = memchr(start, Int32(separator.value), end - start) {
            let stop = UnsafePointer(found.assumingMemoryBound(to: UInt8.self))
            take(Self(start: start, count: stop - start))
            start = stop + 1
        }
        take(Self(start: start, count: end - start))
    }
}
