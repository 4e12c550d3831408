/// Finds what a mistyped name was meant to be.
package enum Spelling {
    package static func nearest(to typed: String, among names: [String]) -> String? {
        guard typed.utf8.count <= 64 else { return nil }
        let typed = Array(typed.lowercased().utf8)
        let scored = names.map { name in
            let known = Array(name.lowercased().utf8)
            let isPart = typed.count >= 3 && (known.starts(with: typed) || known.suffix(typed.count) == typed[...])
            return (name: name, edits: min(edits(from: typed, to: known), isPart ? 2 : .max))
        }
        return scored.filter { $0.edits <= min(2, typed.count - 1) }
            .min { $0.edits < $1.edits }?.name
    }

    private static func edits(from typed: [UInt8], to known: [UInt8]) -> Int {
        let difference = known.difference(from: typed)
        return max(difference.insertions.count, difference.removals.count)
    }
}
