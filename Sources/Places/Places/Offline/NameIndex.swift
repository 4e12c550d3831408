/// Finds towns by any of their names. A dictionary of arrays would take several times the memory and the time.
struct NameIndex {
    /// Best first.
    enum Match: UInt8 {
        case name
        /// The name without what tells it from its namesakes: Landsberg for Landsberg am Lech.
        case shortName
        /// Another name that begins as the town's own does, which is how translations mostly go: Roma for Rome.
        case spelling
        /// Any other, which may be a former name or a transcription. GeoNames' file does not say.
        case otherName
        case firstWords
    }

    private struct Entry {
        let name: FoldedName
        let town: Int32
        var next: Int32 = -1
    }

    private var entries: [Entry] = []
    private var matches: [Match] = []
    private var buckets: [Int32] = []

    mutating func add(_ name: FoldedName, town: Int, as match: Match) {
        entries.append(Entry(name: name, town: Int32(town)))
        matches.append(match)
    }

    /// Call it after the last `add`.
    mutating func finish() {
        buckets = Array(repeating: -1, count: entries.count + 1)
        for index in entries.indices {
            let bucket = bucket(of: entries[index].name)
            (entries[index].next, buckets[bucket]) = (buckets[bucket], Int32(index))
        }
    }

    /// Each town that has the name, with its best match.
    func towns(called name: FoldedName) -> [Int: Match] {
        var found: [Int: Match] = [:]
        var index = Int(buckets[bucket(of: name)])
        while index >= 0 {
            let (entry, match) = (entries[index], matches[index])
            if entry.name == name, match.rawValue < found[Int(entry.town)]?.rawValue ?? .max {
                found[Int(entry.town)] = match
            }
            index = Int(entry.next)
        }
        return found
    }

    private func bucket(of name: FoldedName) -> Int { Int(name.hash % UInt64(buckets.count)) }
}
