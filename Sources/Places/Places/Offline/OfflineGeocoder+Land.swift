import Geodesy
import LocationModel

/// Which country and time zone a point lies in. Where that is not sure, there is no answer.
extension OfflineGeocoder {
    enum Ground {
        /// `country` is an index of the gazetteer's areas.
        case land(country: Int?)
        /// Too near to tell. The likelier country comes first.
        case border([Int])
        case water
    }

    /// Metres from a town's centre within which it is trusted over the outlines, and within which it confirms them.
    private static let townCentreRadius = 200.0
    private static let confirmingRadius = 1000.0
    /// Metres off the outlines' coast that still count as land, and the same within a town, whose harbour they lack.
    private static let coastTolerance = 1000.0
    private static let harbourTolerance = 5000.0
    /// A town in another time zone casts doubt unless it is this many times as far as the nearest.
    private static let rivalDistanceRatio = 2.0
    /// In metres. Farther from a town than the first, a zone may have ended, if another has a town within the second.
    private static let ruralDistance = 10_000.0
    private static let ruralRivalRange = 200_000.0

    /// `town` is the one that the point lies within.
    func ground(at point: Coordinate, in town: Gazetteer.Town?, borders: Borders) -> Ground {
        if let centre = gazetteer.nearestTown(to: point, within: Self.townCentreRadius) {
            return .land(country: centre.country)
        }
        let reach = town == nil ? Self.coastTolerance : Self.harbourTolerance
        var near = borders.countries(near: point, within: reach + Borders.tolerance)
        // Finland's outline takes in Åland, which has a code of its own.
        if near.first?.code == "AX" { near.removeAll { $0.code == "FI" } }
        guard let nearest = near.first, nearest.distance <= reach else {
            // The outlines lack some small islands.
            let island = near.isEmpty ? gazetteer.nearestTown(to: point, within: Self.leastTownReach) : nil
            return island.map { .land(country: $0.country) } ?? .water
        }
        if let missing = ChartErrors.missingCountry(at: point), missing != nearest.code {
            return .border([missing, nearest.code].compactMap { gazetteer.areasByCode[$0] })
        }
        let possible = near.filter { $0.distance < nearest.distance + Borders.tolerance }
        let country = gazetteer.areasByCode[nearest.code]
        let confirmed = gazetteer.nearestTown(to: point, within: Self.confirmingRadius)?.country
        let isInOne = possible.count { $0.distance == 0 } <= 1
        return possible.count == 1 || (isInOne && country != nil && country == confirmed)
            ? .land(country: country) : .border(possible.compactMap { gazetteer.areasByCode[$0.code] })
    }

    /// The town of this country that the point belongs to, from its own state if that is sure.
    func town(at point: Coordinate, in country: Int?) -> Gazetteer.Town? {
        let (towns, states) = (gazetteer.towns(at: point, in: country), states(of: country, at: point))
        guard states.count == 1, let first = towns.first, first.point.distance(to: point) > Self.townCentreRadius else {
            return towns.first
        }
        return towns.first { mayLie($0, in: states[0], of: country) }
    }

    func timeZone(at point: Coordinate, in country: Int) -> String? {
        if let only = gazetteer.onlyTimeZone(of: country) {
            // Far islands without a town, such as the Galápagos, may keep a time of their own.
            return gazetteer.nearestTown(to: point, within: Self.landmarkRange) { $0.country == country }.map { _ in
                only
            }
        }
        let towns = gazetteer.towns(within: Self.ruralRivalRange, of: point)
            .filter { $0.town.country == country }.sorted { $0.distance < $1.distance }
        let states = towns.first?.distance ?? 0 > Self.townCentreRadius ? states(of: country, at: point) : []
        let possible: [String?] = states.isEmpty ? [nil] : states.map(Optional.some)
        let zones = possible.map { state -> Int? in
            func isInState(_ town: Gazetteer.Town) -> Bool {
                state.map { mayLie(town, in: $0, of: country) } ?? true
            }
            let close = towns.prefix { $0.distance <= Gazetteer.localityRange }
            guard let (nearest, distance) = close.first(where: { isInState($0.town) }) else { return nil }
            let rivalRange = distance > Self.ruralDistance ? Self.ruralRivalRange : Self.rivalDistanceRatio * distance
            let hasRival = towns.contains {
                $0.distance < rivalRange && $0.town.timeZone != nearest.timeZone
                    && (state == nil || $0.town.state == nearest.state)
            }
            return hasRival ? nil : nearest.timeZone
        }
        return Set(zones).count == 1 ? zones[0].flatMap { gazetteer.timeZones[$0].nonEmpty } : nil
    }

    /// True also for a town that is near no state's outline.
    private func mayLie(_ town: Gazetteer.Town, in state: String, of country: Int?) -> Bool {
        states(of: country, at: town.point).first ?? state == state
    }

    private func states(of country: Int?, at point: Coordinate) -> [String] {
        country.flatMap { gazetteer.areas[$0].isoCode }.flatMap { borders?.states(of: $0, at: point) } ?? []
    }
}
