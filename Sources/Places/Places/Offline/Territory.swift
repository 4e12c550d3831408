import Geodesy
import LocationModel
import LocationSupport

/// The outline of one country or state, as the Digital Chart of the World has it. Some have two million corners, so
/// they stay packed: each is two whole numbers of steps across the territory's box.
package struct Territory {
    /// In degrees of longitude (x) and latitude (y). Longitudes run on past 180.
    package struct Grid {
        let low, high, stepsPerDegree: SIMD2<Double>

        package init(low: SIMD2<Double>, high: SIMD2<Double>, stepsPerDegree: SIMD2<Double>) {
            (self.low, self.high, self.stepsPerDegree) = (low, high, stepsPerDegree)
        }

        /// The point with its longitude nearest to the box. Nil if it is more than `range` metres from that.
        func place(_ point: Coordinate, within range: Double) -> SIMD2<Double>? {
            let middle = (low.x + high.x) / 2
            let placed = SIMD2(middle + (point.longitude - middle).signedDegrees, point.latitude)
            // Antarctica's box ends at its coast, and leaves a slit at the antimeridian.
            if high.x - low.x > 359, placed.y <= high.y, high.y < 0 {
                return SIMD2(min(max(placed.x, low.x + 0.01), high.x - 0.01), placed.y)
            }
            let gap = placed - placed.clamped(lowerBound: low, upperBound: high)
            return (gap * point.metresPerDegree).length <= range ? placed : nil
        }
    }

    /// Some edges of one ring, and their box.
    private struct Stretch {
        let corners: Range<Int>
        let ring: Range<Int>
        var low, high: SIMD2<UInt16>
    }

    /// This in place of a longitude starts a ring. The latitude beside it is 1 for a hole.
    private static let ringMark = UInt16.max
    private static let edgesPerStretch = 256

    private let grid: Grid
    private let longitudes, latitudes: [UInt16]
    private var stretches: [Stretch] = []

    var cornerCount: Int { longitudes.count }

    /// Nil unless the lists go together.
    package init?(on grid: Grid, longitudes: [UInt16], latitudes: [UInt16]) {
        guard longitudes.count == latitudes.count, longitudes.first == Self.ringMark else { return nil }
        (self.grid, self.longitudes, self.latitudes) = (grid, longitudes, latitudes)
        let marks = longitudes.indices.filter { longitudes[$0] == Self.ringMark }
        for (mark, end) in zip(marks, marks.dropFirst() + [longitudes.count]) {
            for start in stride(from: mark + 1, to: end, by: Self.edgesPerStretch) {
                let corners = start..<min(start + Self.edgesPerStretch, end)
                let last = corner(corners.upperBound == end ? mark + 1 : corners.upperBound)
                var stretch = Stretch(corners: corners, ring: mark + 1..<end, low: last, high: last)
                for index in corners {
                    stretch.low = pointwiseMin(stretch.low, corner(index))
                    stretch.high = pointwiseMax(stretch.high, corner(index))
                }
                stretches.append(stretch)
            }
        }
    }

    /// In metres, and 0 inside. Nil beyond `range`.
    func distance(from point: Coordinate, within range: Double) -> Double? {
        guard let placed = grid.place(point, within: range) else { return nil }
        let position = (placed - grid.low) * grid.stepsPerDegree
        if holds(position) { return 0 }
        let metresPerStep = point.metresPerDegree / grid.stepsPerDegree
        var best = range
        for stretch in stretches {
            let gap = position - position.clamped(lowerBound: SIMD2(stretch.low), upperBound: SIMD2(stretch.high))
            guard (gap * metresPerStep).length < best else { continue }
            forEachEdge(of: stretch) { start, end in
                let (from, along) = ((start - position) * metresPerStep, (end - start) * metresPerStep)
                let share = -(from * along).sum() / max((along * along).sum(), .leastNormalMagnitude)
                best = min(best, (from + along * min(max(share, 0), 1)).length)
            }
        }
        return best < range ? best : nil
    }

    /// Counts the edges due north of it, which also suits a coast that goes round the South Pole.
    private func holds(_ position: SIMD2<Double>) -> Bool {
        var around: Set<Int> = []
        for stretch in stretches
        where position.x >= Double(stretch.low.x) && position.x <= Double(stretch.high.x)
            && position.y <= Double(stretch.high.y)
        {
            forEachEdge(of: stretch) { start, end in
                guard (start.x > position.x) != (end.x > position.x),
                    start.y + (position.x - start.x) / (end.x - start.x) * (end.y - start.y) > position.y
                else { return }
                around.formSymmetricDifference([stretch.ring.lowerBound])
            }
        }
        return around.reduce(0) { $0 + (latitudes[$1 - 1] == 0 ? 1 : -1) } > 0
    }

    private func corner(_ index: Int) -> SIMD2<UInt16> { SIMD2(longitudes[index], latitudes[index]) }

    private func forEachEdge(of stretch: Stretch, _ take: (SIMD2<Double>, SIMD2<Double>) -> Void) {
        for index in stretch.corners {
            let next = index + 1 == stretch.ring.upperBound ? stretch.ring.lowerBound : index + 1
            let (start, end) = (SIMD2<Double>(corner(index)), SIMD2<Double>(corner(next)))
            // The step from 360° back to 0° is no edge.
            if abs(end.x - start.x) < 180 * grid.stepsPerDegree.x { take(start, end) }
        }
    }
}
