import LocationSupport

/// The words for the two sides of an axis, and what a title or a cell says with them.
struct Hemispheres {
    enum TitleSign {
        /// Also "Longitude (W negative)" and "Longitude (E/W)", which only explain the sign.
        case usual
        /// "Longitude (W)".
        case negative
        /// "Longitude (west positive)".
        case reversed
        /// "S_LAT", "West gate longitude", or "Longitud O", whose letter is east in German and west in Spanish.
        case unclear
    }

    static let allWords = [Self(.latitude), Self(.longitude)].flatMap { $0.positive + $0.negative } + ["o"]
    /// What may stand beside the name of an axis and say nothing more.
    static let degreeWords = ["deg", "degree", "degrees", "grad", "dd", "decimal", "wgs", "gps", "in", "of", "is"]

    private let axis: WrittenDegrees.Axis
    private let positive, negative: [String]

    init(_ axis: WrittenDegrees.Axis) {
        self.axis = axis
        (positive, negative) =
            axis == .latitude
            ? (["n", "north", "northern", "nord", "norte"], ["s", "south", "southern", "sud", "süd", "sur", "sul"])
            : (["e", "east", "eastern", "ost", "est", "este"], ["w", "west", "western", "oeste", "ouest", "ovest"])
    }

    /// Nil unless the cell is such as `S`, `south`, `S.`, or `SW` for both axes.
    func isNegative(_ cell: String) -> Bool? {
        var word = cell.lowercased().filter { $0 != "." }
        if ["ne", "nw", "se", "sw"].contains(word) {
            word = String(axis == .latitude ? word.prefix(1) : word.suffix(1))
        }
        return negative.contains(word) ? true : positive.contains(word) ? false : nil
    }

    func sign(of title: Title) -> TitleSign {
        let signWords = ["positive", "pos", "plus", "negative", "neg", "minus"]
        let sides = axis == .longitude ? negative + ["o"] : negative
        guard let side = title.words.firstIndex(where: sides.contains), !title.hasAny(of: positive) else {
            return .usual
        }
        let word = title.words[side]
        let isPlain = title.words.allSatisfy {
            $0 == word || (Self.degreeWords + signWords).contains($0) || TableColumns.axes(in: Title($0)).count == 1
        }
        if word.count == 1 {
            // Not the letters of "Store's latitude", "Latitude(s)" or "Lat (D M S)".
            let isMarked = ["(", "[", "°"].contains { title.written.firstRange(of: $0 + word.uppercased()) != nil }
            guard isMarked || (isPlain && title.written.firstRange(of: "(s)") == nil) else { return .usual }
            if word == "o" || (side == 0 && !isMarked) { return .unclear }
        } else if !isPlain {
            return .unclear
        }
        if title.hasAny(of: Array(signWords.prefix(3))) || title.written.contains("+") { return .reversed }
        // The hyphens of "Lon-W" and "Lon - W" are no minus, unlike that of "Lon (-W)".
        let hasMinus = title.written.drop { !"([".contains($0) }.contains(where: "-−".contains)
        return hasMinus || title.hasAny(of: signWords) ? .usual : .negative
    }
}
