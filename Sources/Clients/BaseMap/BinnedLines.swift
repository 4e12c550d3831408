/// One file of GMT's edition of GSHHG. It cuts the world into square bins, and the lines at the bins' edges.
package struct BinnedLines {
    package enum Kind { case shores, borders }

    /// Gives a part of one of the file's lists, or without a range all of it.
    package typealias Reader = (_ list: String, _ part: Range<Int>?) -> [Int32]?

    private static let nationalBorder: Int32 = 1
    /// Antarctica has two shores. This is the one under the ice shelves, which no boat reaches.
    private static let groundingLine: Int32 = 6

    let binDegrees: Int
    private let kind: Kind
    private let read: Reader
    /// For each bin, row by row from the north, and eastward from Greenwich.
    private let firstLines, lineCounts, cornerLevels: [Int32]
    /// For each line.
    private let firstPoints, pointCounts, traits: [Int32]

    /// Nil if it is no such file.
    package init?(_ kind: Kind, read: @escaping Reader) {
        let traitList =
            kind == .shores ? "Embedded_npts_levels_exit_entry_for_a_segment" : "Hierarchial_level_of_a_segment"
        guard let minutes = read("Bin_size_in_minutes", nil)?.first, minutes >= 60, 180 * 60 % minutes == 0,
            let firstLines = read("Id_of_first_segment_in_a_bin", nil),
            let lineCounts = read("N_segments_in_a_bin", nil),
            let firstPoints = read("Id_of_first_point_in_a_segment", nil), let traits = read(traitList, nil),
            let pointCounts = kind == .shores ? traits.map({ $0 >> 9 }) : read("N_points_for_a_segment", nil),
            let cornerLevels = kind == .shores ? read("Embedded_node_levels_in_a_bin", nil) : lineCounts.map({ _ in 0 })
        else { return nil }
        binDegrees = Int(minutes) / 60
        let binCount = (360 / binDegrees) * (180 / binDegrees)
        guard [firstLines, lineCounts, cornerLevels].allSatisfy({ $0.count == binCount }),
            [pointCounts, traits].allSatisfy({ $0.count == firstPoints.count }),
            pointCounts.allSatisfy({ $0 > 0 }),
            zip(firstLines, lineCounts).allSatisfy({ min($0, $1) >= 0 && Int($0) + Int($1) <= traits.count })
        else { return nil }
        (self.kind, self.read, self.traits) = (kind, read, traits)
        (self.firstLines, self.lineCounts, self.cornerLevels) = (firstLines, lineCounts, cornerLevels)
        (self.firstPoints, self.pointCounts) = (firstPoints, pointCounts)
    }

    /// `columns` count from Greenwich and lie on one side of it. Nil if the file is damaged.
    func bins(row: Int, columns: ClosedRange<Int>) -> [Bin]? {
        let columnCount = 360 / binDegrees
        let indexes = columns.map { row * columnCount + ($0 + columnCount) % columnCount }
        let lines = indexes.map { Int(firstLines[$0])..<Int(firstLines[$0]) + Int(lineCounts[$0]) }
        // The points of a row's bins follow one another, and one read unpacks each block of the file once.
        let spans = lines.joined().map(points(ofLine:))
        let span = (spans.map(\.lowerBound).min() ?? 0)..<(spans.map(\.upperBound).max() ?? 0)
        guard let xs = span.isEmpty ? [] : read("Relative_longitude_from_SW_corner_of_bin", span),
            let ys = span.isEmpty ? [] : read("Relative_latitude_from_SW_corner_of_bin", span)
        else { return nil }

        func line(_ index: Int) -> Bin.Line? {
            let trait = traits[index]
            guard kind == .shores ? trait >> 6 & 7 != Self.groundingLine : trait == Self.nationalBorder else {
                return nil
            }
            // The file's numbers are unsigned, although their type says otherwise.
            let path = points(ofLine: index).map { SIMD2(xs[$0 - span.lowerBound], ys[$0 - span.lowerBound]) & 0xFFFF }
            return Bin.Line(
                points: path, entry: Bin.Side(rawValue: trait >> 3 & 7), exit: Bin.Side(rawValue: trait & 7))
        }
        return zip(columns, zip(indexes, lines)).map { column, bin in
            // Sea has the level 0, land 1, a lake 2, its islands 3, and their ponds 4.
            Bin(
                southWest: SIMD2(Double(column * binDegrees), Double(90 - (row + 1) * binDegrees)),
                degrees: Double(binDegrees), isSouthWestLand: cornerLevels[bin.0] >> 9 & 1 == 1,
                lines: bin.1.compactMap(line))
        }
    }

    private func points(ofLine line: Int) -> Range<Int> {
        Int(firstPoints[line])..<Int(firstPoints[line]) + Int(pointCounts[line])
    }
}
