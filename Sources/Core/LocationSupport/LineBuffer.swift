/// Cuts a byte stream into lines, in time and memory that are linear in the longest line.
package struct LineBuffer: Sendable {
    private var bytes: [UInt8] = []
    private var start = 0
    private var searched = 0

    package init() {}

    /// Bytes that have not been handed out.
    package var count: Int { bytes.count - start }

    package mutating func append(_ more: UnsafeBufferPointer<UInt8>) {
        if start > 0 {
            bytes.removeFirst(start)
            searched -= start
            start = 0
        }
        bytes.append(contentsOf: more)
    }

    /// Makes a line of what the stream ended on.
    package mutating func finish() {
        if count > 0 { bytes.append(UInt8(ascii: "\n")) }
    }

    /// The next whole line that is not blank, without its trailing white space.
    package mutating func next() -> [UInt8]? {
        while let end = bytes[searched...].firstIndex(of: UInt8(ascii: "\n")) {
            var line = bytes[start..<end]
            while line.last == 0x0D || line.last == 0x20 || line.last == 0x09 { line.removeLast() }
            start = end + 1
            searched = start
            // The start of the next line must not keep a long one's memory.
            if count == 0 || start > max(count, 65_536) { (bytes, start, searched) = (Array(bytes[start...]), 0, 0) }
            if !line.isEmpty { return Array(line) }
        }
        searched = bytes.count
        return nil
    }
}
