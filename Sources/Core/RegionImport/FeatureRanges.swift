import LocationProtocol

/// Finds the entries of a GeoJSON text's `features`. A parser that takes all at once needs many times the file's size.
struct FeatureRanges {
    /// The text without them.
    private(set) var rest: [UInt8] = []
    private(set) var entries: [ArraySlice<UInt8>] = []

    /// It stops at one more than `limit`.
    init(in text: ArraySlice<UInt8>, limit: Int) {
        var (depth, strings) = (0, JSONStringTracker())
        var stringStart = text.startIndex
        var lastString = text.prefix(0)
        /// Nil outside the list.
        var entryStart: Int?
        for (index, byte) in zip(text.indices, text) where entries.count <= limit {
            if entryStart == nil { rest.append(byte) }
            if !strings.isInString { stringStart = index + 1 }
            if strings.consume(byte) {
                if !strings.isInString, depth == 1 { lastString = text[stringStart..<index] }
                continue
            }
            switch Unicode.Scalar(byte) {
            case "{", "[":
                depth += 1
                if depth == 2, byte == UInt8(ascii: "["), lastString.elementsEqual("features".utf8) {
                    entryStart = index + 1
                }
            case "}", "]", ",":
                if let start = entryStart, depth == 2 {
                    if text[start..<index].contains(where: { $0 > 0x20 }) { entries.append(text[start..<index]) }
                    entryStart = byte == UInt8(ascii: ",") ? index + 1 : nil
                    if entryStart == nil { rest.append(byte) }
                }
                if byte != UInt8(ascii: ",") { depth -= 1 }
            default: break
            }
        }
    }
}
