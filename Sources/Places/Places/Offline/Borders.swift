import LocationModel

/// The outlines of all countries, and of the states of a few large ones. Each is loaded when a point comes near it.
package final class Borders {
    typealias Neighbour = (code: String, distance: Double)

    /// Metres by which a border may lie wrong. Of GeoNames' 23,000 towns, those that fall on the wrong side of one do
    /// so by up to 1.7 km, outside disputed land.
    static let tolerance = 2000.0
    /// At 4 bytes each. The United States and Canada together have 3.8 million.
    private static let mostLoadedCorners = 6_000_000

    /// By what comes before the last two letters of a code: nothing for a country such as `US`, and that for `USTX`.
    private let grids: [Substring: [(code: String, grid: Territory.Grid)]]
    private let load: (String) -> Territory?
    /// The one that was used last is last.
    private var loaded: [(code: String, territory: Territory)] = []

    package init(_ grids: [(code: String, grid: Territory.Grid)], load: @escaping (String) -> Territory?) {
        self.grids = Dictionary(grouping: grids) { $0.code.count > 2 ? $0.code.prefix(2) : "" }
        self.load = load
    }

    /// Nearest first, with 0 for one that holds the point.
    func countries(near point: Coordinate, within range: Double) -> [Neighbour] { neighbours(of: point, in: "", range) }

    /// Those that the point may lie in, nearest first. Empty if the country's states are not known.
    func states(of country: String, at point: Coordinate) -> [String] {
        neighbours(of: point, in: country[...], Self.tolerance).map(\.code)
    }

    private func neighbours(of point: Coordinate, in parent: Substring, _ range: Double) -> [Neighbour] {
        (grids[parent] ?? []).filter { $0.grid.place(point, within: range) != nil }
            .compactMap { code, _ in territory(code)?.distance(from: point, within: range).map { (code, $0) } }
            .sorted { ($0.1, $0.0) < ($1.1, $1.0) }
    }

    private func territory(_ code: String) -> Territory? {
        let kept = loaded.firstIndex { $0.code == code }.map { loaded.remove(at: $0).territory }
        guard let territory = kept ?? load(code) else { return nil }
        loaded.append((code, territory))
        while loaded.count > 1, loaded.reduce(0, { $0 + $1.territory.cornerCount }) > Self.mostLoadedCorners {
            loaded.removeFirst()
        }
        return territory
    }
}
