import CUTF8Proc

/// A name without its case, accents and punctuation, so that "ST. JOHN’S" and "Saint Johns" are one.
///
/// Only a hash is kept. With 64 bits and a million names, one query in 10¹³ collides with a different name.
struct FoldedName: Hashable {
    private(set) var hash: UInt64 = 0xCBF2_9CE4_8422_2325

    private static let shortForms = [
        ("saint", "st"), ("sankt", "st"), ("sainte", "ste"), ("fort", "ft"), ("mount", "mt"),
    ]
    .map { (long: FoldedName(letters: $0), short: FoldedName(letters: $1)) }

    private init() {}
    private init(letters: String) { for letter in letters.utf8 { add(UInt64(letter)) } }

    init(words: some Sequence<FoldedName>) { for word in words { add(word.hash) } }
    init(_ text: String) { self.init(words: Self.words(of: text)) }

    /// Bytes that are not UTF-8 count as no word.
    init(_ text: UnsafeBufferPointer<UInt8>) { Self.forEachWord(of: text) { add($0.hash) } }

    static func words(of text: String) -> [FoldedName] {
        var (text, words) = (text, [FoldedName]())
        text.withUTF8 { forEachWord(of: $0) { words.append($0) } }
        return words
    }

    private mutating func add(_ value: UInt64) {
        hash = (hash ^ value) &* 0x9E37_79B9_7F4A_7C15
        hash ^= hash >> 32
    }

    private static func forEachWord(of text: UnsafeBufferPointer<UInt8>, _ take: (FoldedName) -> Void) {
        var word = FoldedName()
        func endWord() {
            if word != FoldedName() { take(shortForms.first { $0.long == word }?.short ?? word) }
            word = FoldedName()
        }
        forEachScalar(of: text) { scalar in
            switch scalar {
            case 0x30...0x39, 0x61...0x7A: word.add(UInt64(scalar))
            case 0x41...0x5A: word.add(UInt64(scalar + 0x20))
            // Apostrophes and the marks that stand for them in transliterations.
            case 0x27, 0x60, 0x2BB, 0x2BC, 0x2BE, 0x2BF, 0x2018, 0x2019: break
            case ..<0x80: endWord()
            default:
                if locationd_separates_words(scalar) { endWord() } else { word.add(UInt64(scalar)) }
            }
        }
        endWord()
    }

    private static func forEachScalar(of text: UnsafeBufferPointer<UInt8>, _ take: (Int32) -> Void) {
        // Most of a gazetteer's names are ASCII, and the start has to be quick.
        guard text.contains(where: { $0 >= 0x80 }) else {
            for byte in text { take(Int32(byte)) }
            return
        }
        // No character decomposes into more than six times its bytes.
        withUnsafeTemporaryAllocation(of: Int32.self, capacity: text.count * 6) { scalars in
            let count = locationd_fold(text.baseAddress, text.count, scalars.baseAddress, scalars.count)
            if (0...scalars.count).contains(count) { scalars[..<count].forEach(take) }
        }
    }
}
