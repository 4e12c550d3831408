import LocationModel
import Places

/// Chooses the towns that a tile names.
package struct TownLabels {
    /// The page leaves out those that would cover one another.
    private static let mostInTile = 24
    /// A capital counts as a town of this many times its people.
    private static let capitalWeight = 4

    package struct Label {
        package let name: String
        package let point: Coordinate
        /// Where labels compete, the higher one shows.
        package let rank: Int
        fileprivate let projected: SIMD2<Double>
    }

    private let ranked: [Label]

    package init(_ towns: [ListedTown]) {
        ranked = towns.filter { !$0.isDistrict }.map { town in
            Label(
                name: town.name, point: town.point, rank: town.population * (town.isCapital ? Self.capitalWeight : 1),
                projected: TileFrame.project(SIMD2(town.point.longitude, town.point.latitude)))
        }
        .sorted { $0.rank > $1.rank }
    }

    package func labels(in frame: TileFrame) -> [Label] {
        var found: [Label] = []
        for label in ranked where frame.contains(projected: label.projected) {
            found.append(label)
            if found.count == Self.mostInTile { break }
        }
        return found
    }
}
