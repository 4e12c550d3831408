import BaseMap
import Testing

/// A world of eight bins in GMT's layout. Only the one north-east of 0°, 0° has a shore.
private struct World {
    enum Side: Int32 { case south, east, north, west, none }

    var isSouthWestLand: Bool
    var entry, exit: Side
    /// In degrees.
    var shore: [SIMD2<Double>]
    var damage: (list: String, values: [Int32]?)?

    func read(_ list: String, _ part: Range<Int>?) -> [Int32]? {
        if let damage, damage.list == list { return damage.values }
        let others = [Int32](repeating: 0, count: 7)
        let steps = shore.map { SIMD2<Int32>($0 / 90 * 65_535, rounding: .toNearestOrEven) }
        let trait: Int32 = Int32(shore.count) << 9 | 1 << 6
        let lists: [String: [Int32]] = [
            "Bin_size_in_minutes": [90 * 60], "Id_of_first_segment_in_a_bin": [0] + others,
            "N_segments_in_a_bin": [1] + others, "Id_of_first_point_in_a_segment": [0],
            "Embedded_npts_levels_exit_entry_for_a_segment": [trait | entry.rawValue << 3 | exit.rawValue],
            "Embedded_node_levels_in_a_bin": [isSouthWestLand ? 1 << 9 : 0] + others,
            "Relative_longitude_from_SW_corner_of_bin": steps.map { Int32(Int16(truncatingIfNeeded: $0.x)) },
            "Relative_latitude_from_SW_corner_of_bin": steps.map { Int32(Int16(truncatingIfNeeded: $0.y)) },
        ]
        return lists[list].map { Array($0[part ?? $0.indices]) }
    }

    /// From 0° to 90° east, and from 66.5° north to the equator.
    var tile: BaseTile? {
        guard let lines = BinnedLines(.shores, read: read), let frame = TileFrame(zoom: 2, column: 2, row: 1) else {
            return nil
        }
        return BaseTile(frame, shores: lines, borders: lines)
    }

    static let island = World(
        isSouthWestLand: false, entry: .none, exit: .none, shore: [[30, 30], [60, 30], [45, 55], [30, 30]])
}

extension BaseTile {
    /// Near the tile's south-west, south-east and north-east corners, and in its middle: `#` for land.
    fileprivate var ground: String {
        let samples: [SIMD2<Double>] = [[100, 8100], [8100, 8100], [8100, 100], [4096, 4096]]
        return samples.map { isLand($0) ? "#" : "~" }.joined()
    }

    private func isLand(_ point: SIMD2<Double>) -> Bool {
        var isInside = false
        for ring in landRings.map({ $0.map { SIMD2<Double>($0) } }) {
            for (from, to) in zip(ring, ring.dropFirst() + [ring[0]]) where (from.y > point.y) != (to.y > point.y) {
                let share: Double = (point.y - from.y) / (to.y - from.y)
                if point.x < from.x + share * (to.x - from.x) { isInside.toggle() }
            }
        }
        return isInside
    }
}

@Suite struct BaseMapTests {
    @Test func aShorePartsLandFromWaterWhicheverWayItRuns() {
        let cases: [(entry: World.Side, exit: World.Side, shore: [SIMD2<Double>], ground: String)] = [
            (.none, .none, World.island.shore, "~~~#"),
            (.south, .west, [[10, 0], [0, 10]], "~###"),
            (.south, .east, [[80, 0], [90, 10]], "~#~~"),
            (.south, .north, [[70, 0], [70, 90]], "~##~"),
            (.east, .west, [[90, 20], [0, 20]], "~~##"),
            (.east, .east, [[90, 60], [80, 65], [80, 75], [90, 80]], "~~#~"),
        ]
        for (entry, exit, shore, ground) in cases {
            let forward = World(isSouthWestLand: false, entry: entry, exit: exit, shore: shore)
            let backward = World(isSouthWestLand: false, entry: exit, exit: entry, shore: shore.reversed())
            let inverse = World(isSouthWestLand: true, entry: entry, exit: exit, shore: shore)
            #expect(forward.tile?.ground == ground)
            #expect(backward.tile?.ground == ground)
            #expect(inverse.tile?.ground == ground.map { $0 == "#" ? "~" : "#" }.joined())
        }
    }

    @Test func aDamagedFileGivesNoTile() {
        let damages: [(String, [Int32]?)] = [
            ("Bin_size_in_minutes", [0]), ("Bin_size_in_minutes", [60]), ("N_segments_in_a_bin", nil),
            ("N_segments_in_a_bin", [2, 0, 0, 0, 0, 0, 0, 0]), ("Id_of_first_point_in_a_segment", []),
            ("Embedded_npts_levels_exit_entry_for_a_segment", [-1]), ("Relative_latitude_from_SW_corner_of_bin", nil),
        ]
        for damage in damages {
            var world = World.island
            world.damage = damage
            #expect(world.tile == nil, "\(damage)")
        }
    }

    @Test func aFrameLiesOnTheMap() {
        let frames = [(0, 0, 0), (10, 1023, 1023), (11, 0, 0), (-1, 0, 0), (1, 2, 0), (1, 0, -1)]
        let exist = frames.map { TileFrame(zoom: $0.0, column: $0.1, row: $0.2) != nil }
        #expect(exist == [true, true, false, false, false, false])
    }
}
