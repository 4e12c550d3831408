import LocationSupport

/// One setting's text, read with errors that name the cure.
package struct Value {
    package let key: String
    package let written: String
    private var hasStrayQuote = false

    static let notUTF8 = "this is not UTF-8 text; save it as UTF-8"

    /// A comment after the value, and quotes around it, are not part of it.
    package init(key: String, written: String) {
        self.key = key
        if let quote = written.first, quote == "\"" || quote == "'",
            let end = written.dropFirst().firstIndex(of: quote), written[end...].dropFirst().isBlankOrComment
        {
            self.written = String(written[..<end].dropFirst())
        } else {
            let comment = written.indices.first {
                "#;".contains(written[$0]) && written[..<$0].last?.isWhitespace != false
            }
            self.written = written[..<(comment ?? written.endIndex)].trimmed
            hasStrayQuote = written.first.map("\"'“”„‘’".contains) ?? false
        }
    }

    /// A flag's value, which has no comments or quotes.
    package init(flag: String, _ text: String) { (key, written) = ("--" + flag, text) }

    /// `keep-on`, `keep_on` and `KeepOn` are one key.
    package static func isSame(_ known: String, _ key: String) -> Bool {
        known.filter { $0 != "-" } == key.filter { $0 != "-" }
    }

    package func text() throws(Failure) -> String {
        guard !written.isEmpty else { throw Failure("\(key) has no value; give one, or remove the line") }
        guard !written.contains("\u{FFFD}") else { throw Failure(Self.notUTF8) }
        guard !hasStrayQuote else {
            throw Failure("\(key) has a stray quote; put a plain \" at both ends of the value, or at neither")
        }
        return written
    }

    package func flag() throws(Failure) -> Bool {
        switch written.lowercased() {
        case "true", "yes", "on", "1": return true
        case "false", "no", "off", "0": return false
        default: throw Failure("\(key) is \(written.quoted); write true or false")
        }
    }

    package func number(_ unit: String, in range: ClosedRange<Double>) throws(Failure) -> Double {
        guard !written.lowercased().contains("x"), let value = Double(written), range.contains(value) else {
            // The message may reach the log, which holds no coordinates.
            let shown = ["latitude", "longitude"].contains(key) ? "not valid" : written.quoted
            throw Failure(
                "\(key) is \(shown); write a number of \(unit) from \(Int(range.lowerBound)) to \(Int(range.upperBound)), "
                    + "with a decimal point and no unit")
        }
        return value
    }

    package func unknown(among keys: [String]) -> Failure {
        let cure =
            Spelling.nearest(to: key, among: keys).map { "did you mean \($0)?" }
            ?? "the keys here are \(keys.joined(separator: ", "))"
        return Failure("unknown key \(key.quoted); \(cure)")
    }
}
