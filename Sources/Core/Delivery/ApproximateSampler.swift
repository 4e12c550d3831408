import Glibc
import LocationModel
import LocationSupport
import Positioning

/// Makes the one coarse fix for each quarter of an hour that users with approximate permission get.
///
/// Noise would average out, and a fresh answer at each request would show when a cell's edge is crossed. So the
/// grid and the schedule are fixed, and the same for everybody.
package struct ApproximateSampler {
    /// In seconds and in metres.
    package static let period = 900.0
    package static let cellSize = 3000.0
    private static let metresFromPoleToPole = 20_004_000.0
    private static let rows = (metresFromPoleToPole / cellSize).rounded()

    private var last: (slot: Timestamp, taken: Uptime)?

    package init() {}

    package mutating func sample(_ fix: Fix) -> Fix? {
        let time = fix.location.timestamp
        let slot = Self.slot(of: time)
        // A clock that steps back and forth must not buy more samples.
        if let last, slot == last.slot || (slot < last.slot && fix.arrival - last.taken < Self.period) { return nil }
        let continuesPath = last.map { slot > $0.slot } ?? false
        last = (slot, fix.arrival)
        return Fix(
            location: Self.coarsened(fix.location), arrival: fix.arrival + (slot - time), continuesPath: continuesPath)
    }

    package static func coarsened(_ exact: Location) -> Location {
        var location = Location(timestamp: slot(of: exact.timestamp), coordinate: cellCenter(of: exact.coordinate))
        location.horizontalAccuracy = (exact.assumedAccuracy / cellSize).rounded(.up) * cellSize
        location.age = exact.age.map { $0 + (exact.timestamp - location.timestamp) }
        location.cached = exact.cached
        return location
    }

    private static func slot(of time: Timestamp) -> Timestamp {
        Timestamp(milliseconds: time.milliseconds - Int64(time.millisecondOfDay % Int(period * 1000)))
    }

    private static func cellCenter(of place: Coordinate) -> Coordinate {
        func center(_ value: Double, span: Double, cells: Double) -> Double {
            (min(((value / span + 0.5) * cells).rounded(.down), cells - 1) + 0.5) / cells * span - span / 2
        }
        let latitude = center(place.latitude, span: 180, cells: rows)
        let columns = max((2 * rows * cos(latitude.radians)).rounded(.down), 1)
        return Coordinate(latitude: latitude, longitude: center(place.longitude, span: 360, cells: columns))
    }
}
