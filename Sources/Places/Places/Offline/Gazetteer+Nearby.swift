import Glibc
import LocationModel

extension Gazetteer {
    /// Metres from a town's centre beyond which a point is not said to be in it.
    static let localityRange = 30_000.0
    /// A town's reach grows with this power of its population: ten times the people reach twice as far.
    private static let reachExponent = 0.3

    /// The towns that a point may belong to, likeliest first. A city reaches farther than its suburbs do.
    func towns(at point: Coordinate, in country: Int? = nil) -> [Town] {
        towns(within: Self.localityRange, of: point)
            .filter { !$0.town.isDistrict && (country == nil || $0.town.country == country) }
            .map { (town: $0.town, remoteness: $0.distance / pow($0.town.population, Self.reachExponent)) }
            .sorted { $0.remoteness < $1.remoteness }.map(\.town)
    }

    func nearestTown(to point: Coordinate, within range: Double, where isWanted: (Town) -> Bool = { _ in true })
        -> Town?
    {
        towns(within: range, of: point).filter { isWanted($0.town) }.min { $0.distance < $1.distance }?.town
    }

    /// Nil unless all the area's towns keep the same time.
    func onlyTimeZone(of area: Int) -> String? {
        areas[area].hasOneTimeZone
            ? areas[area].towns.first.flatMap { timeZones[towns[Int($0)].timeZone].nonEmpty } : nil
    }
}
