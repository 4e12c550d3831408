import LocationSupport

/// The title of a column, or the name of a property.
struct Title {
    /// Longer ones are sentences, in which a word such as "long" means nothing.
    private static let longestInBytes = 256

    let written: String
    /// In lower case: `radiusKm`, `RADIUSKM` and `radius (km)` have the same two.
    let words: [String]

    init(_ text: String) {
        written = text.trimmed
        var (spaced, last) = ("", Character(" "))
        for letter in written.utf8.count <= Self.longestInBytes ? written : "" {
            if letter.isUppercase, last.isLowercase { spaced.append(" ") }
            spaced.append(letter)
            last = letter
        }
        words = spaced.lowercased().replacing("radius", with: " radius ").replacing("latitude", with: " latitude ")
            .replacing("longitude", with: " longitude ").split { !$0.isLetter }.map(String.init)
    }

    func hasAny(of names: [String]) -> Bool { words.contains(where: names.contains) }
}
