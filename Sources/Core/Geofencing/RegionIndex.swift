/// Finds the regions near a place. Adding or removing a region takes constant time.
///
/// It is a stack of grids, each with cells half as wide as the last. A region is filed once, under its
/// south-west corner, in the finest grid whose cells are as large as it is.
struct RegionIndex {
    /// Level n has cells of 360° / 2ⁿ, which here is about 20 m.
    private static let finestLevel = 21
    /// Degrees that a box is taken to span at least, so that a point divides nothing by zero.
    private static let smallestBox = 1e-9

    private struct Entry {
        let slot: Int
        let box: Box
    }

    private var levels = [[Int64: [Entry]]](repeating: [:], count: finestLevel + 1)
    /// By slot, the index of its entry in its cell.
    private var places: [Int32] = []

    mutating func insert(_ slot: Int, box: Box) {
        let (level, key) = Self.cell(of: box)
        if slot >= places.count { places += repeatElement(0, count: slot + 1 - places.count) }
        places[slot] = Int32(levels[level][key]?.count ?? 0)
        levels[level][key, default: []].append(Entry(slot: slot, box: box))
    }

    mutating func remove(_ slot: Int, box: Box) {
        let (level, key) = Self.cell(of: box)
        guard var entries = levels[level].removeValue(forKey: key), let last = entries.popLast() else { return }
        if last.slot != slot {
            entries[Int(places[slot])] = last
            places[last.slot] = places[slot]
        }
        if !entries.isEmpty { levels[level][key] = entries }
    }

    func forEach(touching box: Box, _ visit: (Int) -> Void) {
        for level in levels.indices where !levels[level].isEmpty {
            func scan(_ entries: [Entry]) { for entry in entries where entry.box.touches(box) { visit(entry.slot) } }
            let (low, high) = (Self.position(of: box.low, level) &- 1, Self.position(of: box.high, level))
            let columns = min(high.x - low.x + 1, 1 << level)
            guard columns * (high.y - low.y + 1) < levels[level].count else {
                for entries in levels[level].values { scan(entries) }
                continue
            }
            for column in low.x..<low.x + columns {
                for row in low.y...high.y { levels[level][Self.key(SIMD2(column, row), level)].map(scan) }
            }
        }
    }

    private static func cell(of box: Box) -> (level: Int, key: Int64) {
        let level = min(max(Int((360 / max(box.size.max(), smallestBox)).exponent), 0), finestLevel)
        return (level, level == 0 ? key(.zero, 0) : key(position(of: box.low, level), level))
    }

    private static func position(of point: SIMD2<Double>, _ level: Int) -> SIMD2<Int64> {
        level == 0 ? .zero : SIMD2<Int64>(point * (Double(1 << level) / 360), rounding: .down)
    }

    private static func key(_ position: SIMD2<Int64>, _ level: Int) -> Int64 {
        position.y << 32 | position.x & (1 << level - 1)
    }
}
