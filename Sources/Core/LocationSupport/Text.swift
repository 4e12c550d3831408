extension StringProtocol {
    package var trimmed: String {
        guard let first = firstIndex(where: { !$0.isWhitespace }), let last = lastIndex(where: { !$0.isWhitespace })
        else { return "" }
        return String(self[first...last])
    }
}

extension String {
    /// Somebody's text for a message: in quotes, without control characters, and short.
    package var quoted: String {
        let shown = unicodeScalars.prefix(80).map { $0.properties.generalCategory == .control ? "\u{FFFD}" : $0 }
        return "\"\(String(UnicodeScalarView(shown)))\(shown.count < unicodeScalars.count ? "…" : "")\""
    }
}

extension UInt8 {
    /// The value of this ASCII character as a hexadecimal digit, in either case.
    @inlinable package var hexDigit: UInt8? {
        if self &- 0x30 < 10 { return self - 0x30 }
        return (self | 0x20) &- 0x61 < 6 ? (self | 0x20) - 0x57 : nil
    }
}
