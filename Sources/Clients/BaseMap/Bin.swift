/// A square of longitude and latitude, and the pieces of lines in it.
struct Bin {
    /// Steps east and north of the south-west corner.
    typealias Point = SIMD2<Int32>

    enum Side: Int32 { case south, east, north, west }

    struct Line {
        let points: [Point]
        /// Nil for a shore that closes within the bin.
        let entry, exit: Side?
    }

    static let stepsAcross: Int32 = 65_535
    /// Each is where the side of that number begins.
    private static let corners = [
        Point(0, 0), Point(stepsAcross, 0), Point(stepsAcross, stepsAcross), Point(0, stepsAcross),
    ]

    let southWest: SIMD2<Double>
    let degrees: Double
    let isSouthWestLand: Bool
    let lines: [Line]

    /// Land is what lies within an odd number of these.
    ///
    /// Every shore parts land from water. Each is closed along the bin's edge, the way that does not pass the
    /// south-west corner. That corner then lies in no ring, and its own ground settles the rest.
    var landRings: [[Point]] {
        lines.map { line in
            guard let entry = line.entry.map({ Int($0.rawValue) }), let exit = line.exit.map({ Int($0.rawValue) })
            else { return line.points }
            let passed = Array(Self.corners[(min(entry, exit) + 1)..<(max(entry, exit) + 1)])
            return line.points + (exit < entry ? passed : passed.reversed())
        } + (isSouthWestLand ? [Self.corners] : [])
    }

    /// Longitude and latitude.
    func position(of point: Point) -> SIMD2<Double> {
        southWest + SIMD2<Double>(point) / Double(Self.stepsAcross) * degrees
    }
}
