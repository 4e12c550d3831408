/// The bracket structure of a JSON text, found in one pass before a parser is trusted with it.
package struct JSONOutline {
    package private(set) var depth = 0
    /// In bytes as written.
    package private(set) var longestKey = 0
    /// Whether the first bracket is closed by the last byte.
    package private(set) var isOneValue = false

    package init(_ bytes: [UInt8]) {
        var open = 0
        var values = 0
        var isInString = false
        var isEscaped = false
        var stringLength = 0
        for byte in bytes {
            isOneValue = false
            if isInString {
                isInString = isEscaped || byte != UInt8(ascii: "\"")
                isEscaped = !isEscaped && byte == UInt8(ascii: "\\")
                if isInString { stringLength += 1 }
                continue
            }
            switch byte {
            case UInt8(ascii: "\""):
                (isInString, stringLength) = (true, 0)
            case UInt8(ascii: ":"):
                longestKey = max(longestKey, stringLength)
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
}
