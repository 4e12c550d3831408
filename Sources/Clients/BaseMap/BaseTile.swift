/// The land, shores and borders in one tile.
package struct BaseTile {
    package typealias Path = [TileFrame.Point]

    /// Land is what lies within an odd number of these.
    package private(set) var landRings: [Path] = []
    package private(set) var shores: [Path] = []
    package private(set) var borders: [Path] = []

    /// Nil if a file is damaged.
    package init?(_ frame: TileFrame, shores shoreFile: BinnedLines, borders borderFile: BinnedLines) {
        guard let shoreBins = shoreFile.bins(in: frame), let borderBins = borderFile.bins(in: frame) else { return nil }
        for bin in shoreBins {
            landRings += bin.landRings.compactMap { frame.trace($0, in: bin) }
            shores += bin.lines.compactMap { frame.trace($0.points, in: bin) }
        }
        for bin in borderBins { borders += bin.lines.compactMap { frame.trace($0.points, in: bin) } }
    }
}

extension BinnedLines {
    fileprivate func bins(in frame: TileFrame) -> [Bin]? {
        func index(_ degrees: Double) -> Int { Int((degrees / Double(binDegrees)).rounded(.down)) }
        let (northWest, southEast) = frame.bounds
        let (west, east) = (index(northWest.x), index(southEast.x))
        let halves = west < 0 && east >= 0 ? [west...(-1), 0...east] : [west...east]
        var found: [Bin] = []
        for row in index(90 - northWest.y)...index(90 - southEast.y) {
            for columns in halves {
                guard let some = bins(row: row, columns: columns) else { return nil }
                found += some
            }
        }
        return found
    }
}
