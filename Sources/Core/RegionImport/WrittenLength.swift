import LocationSupport

/// A length as people write it: `250`, `1,5 km`, `1 000 m`.
package enum WrittenLength {
    private static let units: [(names: [String], metres: Double)] = [
        (["m", "mtr", "meter", "meters", "metre", "metres", "mètres"], 1), (["cm"], 0.01),
        (["km", "kms", "kilometer", "kilometers", "kilometre", "kilometres"], 1000),
        (["ft", "foot", "feet"], 0.3048), (["yd", "yds", "yard", "yards"], 0.9144),
        (["mi", "mile", "miles", "statutemile", "statutemiles"], 1609.344),
        (["nm", "nmi", "nauticalmile", "nauticalmiles", "seamile", "seamiles"], 1852),
    ]
    private static let radiusWords = ["radius", "rayon"]
    /// Words that may follow "radius" in a title, and are no unit.
    private static let fillers = ["in", "en", "value"]

    static func metres(inUnit name: String) -> Double? {
        let name = name.lowercased().filter { $0 != " " && $0 != "." }
        return units.first { $0.names.contains(name) }?.metres
    }

    /// The units that a title names, as in "km radius". Any unknown word behind "radius" may be one too.
    static func units(in title: Title) -> [String] {
        var words: [String] = []
        for word in title.words {
            if let last = words.last, metres(inUnit: last + word) != nil {
                words[words.count - 1] += word
            } else {
                words.append(word)
            }
        }
        let known = words.filter { metres(inUnit: $0) != nil }
        return known.isEmpty
            ? words.drop { !radiusWords.contains($0) }.dropFirst().filter { !fillers.contains($0) } : known
    }

    /// Nil unless it is clear. A unit in `text` goes before the title's, but `unit` must agree with both.
    static func radius(_ text: String, title: Title, unit: String?, hasDecimalComma: Bool = false) -> Double? {
        let named = units(in: title) + [unit].compactMap(\.self)
        let own = String(text.reversed().prefix(while: \.isLetter).reversed())
        guard Set(named.map(metres(inUnit:))).count <= 1,
            own.isEmpty || unit == nil || metres(inUnit: own) == unit.flatMap(metres(inUnit:))
        else { return nil }
        return metres(text, unit: named.first, hasDecimalComma: hasDecimalComma)
    }

    /// `unit` applies where the text names none. `hasDecimalComma` is how the file's other numbers are written,
    /// which decides what `1,000` and `1.000` mean.
    package static func metres(_ text: String, unit: String? = nil, hasDecimalComma: Bool = false) -> Double? {
        let own = String(text.lowercased().reversed().prefix(while: \.isLetter).reversed())
        guard let scale = metres(inUnit: own.isEmpty ? unit ?? "m" : own) else { return nil }
        let (decimal, grouping): (Character, Character) = hasDecimalComma ? (",", ".") : (".", ",")
        let parts = text.dropLast(own.count).trimmed.split(separator: decimal, omittingEmptySubsequences: false)
        let groups = parts[0].split(omittingEmptySubsequences: false) {
            $0 == grouping || $0.isWhitespace || "'’".contains($0)
        }
        guard parts.count <= 2, groups.dropFirst().allSatisfy({ $0.count == 3 }),
            groups.count == 1 || (1...999).contains(Int(groups[0]) ?? 0)
        else { return nil }
        let plain = ([groups.joined()] + parts.dropFirst().map(String.init)).joined(separator: ".")
        return plain.allSatisfy("0123456789.eE+-".contains) ? Double(plain).map { $0 * scale } : nil
    }
}
