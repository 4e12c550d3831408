import LocationSupport

/// A length as people write it: `250`, `1,5 km`, `1 000 m`.
package enum WrittenLength {
    private static let units: [(names: [String], metres: Double)] = [
        (["m", "meter", "meters", "metre", "metres"], 1),
        (["km", "kilometer", "kilometers", "kilometre", "kilometres"], 1000),
        (["ft", "foot", "feet"], 0.3048), (["yd", "yard", "yards"], 0.9144), (["mi", "mile", "miles"], 1609.344),
        (["nm", "nmi"], 1852),
    ]

    /// `unit` applies where the text names none. `hasDecimalComma` is how the file's other numbers are written,
    /// which decides what `1,000` and `1.000` mean.
    package static func metres(_ text: String, unit: String? = nil, hasDecimalComma: Bool = false) -> Double? {
        let own = String(text.lowercased().reversed().prefix(while: \.isLetter).reversed())
        guard let scale = units.first(where: { $0.names.contains(own.isEmpty ? unit ?? "m" : own) })?.metres else {
            return nil
        }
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
