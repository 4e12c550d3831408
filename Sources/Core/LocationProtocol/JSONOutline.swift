import FoundationEssentials

/// The bracket structure of a JSON text, found in one pass before a parser is trusted with it.
package struct JSONOutline {
    package private(set) var depth = 0
    /// In bytes as written.
    package private(set) var longestKey = 0
    /// Whether the first bracket is closed by the last byte.
    package private(set) var isOneValue = false
    /// Whether a key has a bad escape, a control character or bytes that are not UTF-8.
    private(set) var hasMalformedKey = false

    package init(_ bytes: [UInt8]) {
        var open = 0
        var values = 0
        var strings = JSONStringTracker()
        var lastString = 0..<0
        for (index, byte) in bytes.enumerated() {
            isOneValue = false
            let start = strings.isInString ? lastString.lowerBound : index + 1
            if strings.consume(byte) {
                if strings.isInString { lastString = start..<index + 1 }
                continue
            }
            switch byte {
            case UInt8(ascii: ":"):
                longestKey = max(longestKey, lastString.count)
                hasMalformedKey = hasMalformedKey || !Self.isWellFormed(bytes[lastString])
                lastString = 0..<0
            case UInt8(ascii: "{"), UInt8(ascii: "["):
                open += 1
                depth = max(depth, open)
            case UInt8(ascii: "}"), UInt8(ascii: "]"):
                open -= 1
                if open <= 0 { values += 1 }
                isOneValue = open == 0 && values == 1
            default: break
            }
        }
    }

    private static func isWellFormed(_ key: ArraySlice<UInt8>) -> Bool {
        if key.allSatisfy({ (0x20..<0x7F).contains($0) && $0 != UInt8(ascii: "\\") }) { return true }
        guard String(validating: key, as: UTF8.self) != nil, key.allSatisfy({ $0 >= 0x20 }) else { return false }
        guard key.contains(UInt8(ascii: "\\")) else { return true }
        let quote = [UInt8(ascii: "\"")]
        return (try? JSONDecoder().decode(String.self, from: Data(quote + key + quote))) != nil
    }
}

/// The one way to parse JSON here, since Swift 6.0's `JSONDecoder` traps on a malformed key.
package func decodeJSON<Value: Decodable>(_ type: Value.Type, from text: some Sequence<UInt8>) throws -> Value {
    let bytes = Array(text)
    guard !JSONOutline(bytes).hasMalformedKey else {
        throw DecodingError.dataCorrupted(.init(codingPath: [], debugDescription: "A key is not a valid string."))
    }
    return try JSONDecoder().decode(type, from: Data(bytes))
}
