/// An address with its street and postcode set aside, so that a gazetteer of towns can find the rest.
struct PartialAddress: Equatable {
    private struct Word {
        let text: Substring
        /// Whether a comma or a line break stands before it.
        let startsPart: Bool
        var isPostcode = false

        /// As in "43.65" or "43°", which are coordinates gone wrong and no postcode.
        var isDegrees: Bool {
            text.contains(where: "°º".contains) && text.first?.isNumber == true && text.count > 3
                || (text.contains(".") && Double(text.filter { !$0.isLetter }) != nil && text.last != ".")
        }

        var hasDigit: Bool { text.contains(where: \.isNumber) }
    }

    private static let mostWords = 32
    /// In English, a street's name ends with one of these.
    private static let streetWords = Set(
        """
        street st road rd avenue ave boulevard blvd drive dr lane ln way loop parkway pkwy highway hwy court ct \
        place pl square sq terrace crescent close circle plaza
        """.split(separator: " ").map(String.init))

    /// The town, and the areas that hold it.
    let town: String
    /// The part just before the town, if that may be a place itself.
    let enclosed: String?
    /// What follows the town and is set aside, such as a county.
    let county: String?
    let followsPostcode: Bool
    let unmatched: String

    /// Those that set the least aside come first.
    static func readings(of query: String) -> [PartialAddress] {
        let words = words(of: query)
        guard words.count <= mostWords, !words.contains(where: \.isDegrees) else { return [] }
        return words.indices.filter { mayStartTown($0, in: words) }.flatMap { start in
            let counties = words[..<start].contains(where: \.hasDigit) ? counties(after: start, in: words) : []
            return ([0..<0] + counties).compactMap { PartialAddress(words, start: start, county: $0) }
        }
    }

    private init?(_ words: [Word], start: Int, county: Range<Int>) {
        func isAside(_ index: Int) -> Bool { index < start || words[index].isPostcode || county.contains(index) }
        func text(_ part: some Sequence<Word>) -> String { part.map(\.text).joined(separator: " ") }
        let aside = words.indices.filter(isAside)
        guard !aside.isEmpty, aside.count < words.count else { return nil }
        town = text(words.indices.filter { !isAside($0) }.map { words[$0] })
        let before = words[(words[..<start].lastIndex(where: \.startsPart) ?? 0)..<start]
        enclosed = before.contains(where: \.hasDigit) ? nil : text(before).nonEmpty
        followsPostcode = start > 0 && words[start - 1].isPostcode && !words[start].startsPart
        self.county = text(words[county].filter { !$0.isPostcode }).nonEmpty
        let pieces = aside.map { ($0 > 0 && isAside($0 - 1) && !words[$0].startsPart ? " " : ", ") + words[$0].text }
        unmatched = String(pieces.joined().dropFirst(2))
    }

    /// The part after the town's, as in "Maidstone, Kent", and the province of "20121 Milano MI".
    private static func counties(after start: Int, in words: [Word]) -> [Range<Int>] {
        func end(ofPartAt index: Int) -> Int { words[(index + 1)...].firstIndex(where: \.startsPart) ?? words.count }
        guard !words[start].isPostcode else { return [] }
        let townEnd = end(ofPartAt: start)
        let last = words[townEnd - 1].text
        let isProvince = words[start - 1].isPostcode && townEnd - 1 > start && last.count(where: \.isUppercase) == 2
        return (isProvince ? [townEnd - 1..<townEnd] : [])
            + (townEnd < words.count ? [townEnd..<end(ofPartAt: townEnd)] : [])
    }

    private static func words(of query: String) -> [Word] {
        var words = query.split { $0.isNewline || ",;".contains($0) }.flatMap { part in
            part.split(whereSeparator: \.isWhitespace).enumerated().map { Word(text: $1, startsPart: $0 == 0) }
        }
        for index in words.indices {
            // As in the Dutch "1012 AB Amsterdam".
            let endsPostcode =
                index > 0 && words[index - 1].text.count == 4 && words[index - 1].text.allSatisfy(\.isNumber)
                && !words[index].startsPart && words[index].text.count == 2
                && words[index].text.allSatisfy(\.isUppercase)
            words[index].isPostcode = words[index].hasDigit || endsPostcode || words[index].text.lowercased() == "cedex"
        }
        return words
    }

    /// "10 Oxford Street" and "5 Rue de Paris" name no town, so one starts only where a street or a postcode has ended.
    private static func mayStartTown(_ index: Int, in words: [Word]) -> Bool {
        guard index > 0 else { return !isHouseNumber(0, in: words) }
        guard !words[index].startsPart else { return !isHouseNumber(index, in: words) }
        let last = words[index - 1]
        return (last.isPostcode && !isHouseNumber(index - 1, in: words))
            || (index > 1 && streetWords.contains(last.text.lowercased().filter(\.isLetter)))
    }

    /// A short number before a name, as in "21 Lincoln".
    private static func isHouseNumber(_ index: Int, in words: [Word]) -> Bool {
        guard words[index].startsPart, words[index].text.first?.isNumber == true, index + 1 < words.count else {
            return false
        }
        return words[index].text.count(where: \.isNumber) < 3 && !words[index + 1].hasDigit
            && !words[index + 1].startsPart
    }
}
