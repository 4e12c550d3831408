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
