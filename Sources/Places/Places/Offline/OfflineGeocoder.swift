import Geodesy
import LocationModel

/// All that is known without a server.
package struct OfflineGeocoder {
    /// Metres up to which a town still helps to say where a point is.
    static let landmarkRange = 300_000.0
    /// Metres from its centre within which a point is in a town, however small that is.
    static let leastTownReach = 3000.0
    /// Metres from a town's centre within which no lake is named, since the lakes' outlines are coarse.
    private static let dryRadius = 1000.0
    /// Metres from a district's centre up to which a point is said to be in it.
    private static let districtRange = 2000.0

    package var gazetteer = Gazetteer()
    package var borders: Borders?
    /// From files that the user names.
    package var countries = Outlines()
    package var seas = Outlines()
    package var lakes = Outlines()

    package init() {}

    package func search(_ query: String, near: Coordinate?, limit: Int) -> [Placemark] {
        let whole = gazetteer.search(query, near: near, limit: limit)
        guard whole.isEmpty else { return whole }
        for reading in PartialAddress.readings(of: query) {
            let towns = gazetteer.towns(in: reading, near: near, limit: limit)
            if !towns.isEmpty { return towns }
        }
        return []
    }

    /// Nil if nothing is known of the point.
    package func placemark(at point: Coordinate) -> Placemark? {
        let likeliest = gazetteer.towns(at: point).first
        let distance = likeliest.map { $0.point.distance(to: point) } ?? .infinity
        let around = distance <= max(likeliest?.radius ?? 0, Self.leastTownReach) ? likeliest : nil
        // A user's outlines may be coarse: Monte-Carlo lies in both France and the sea. So in a town they do not count.
        let (ownLand, ownSea) = around == nil ? (countries.outline(at: point), seas.outline(at: point)) : (nil, nil)
        let ground: Ground =
            ownLand.map { .land(country: $0.codes.lazy.compactMap { gazetteer.areasByCode[$0] }.first) }
            ?? borders.map { self.ground(at: point, in: around, borders: $0) }
            ?? (ownSea == nil ? .land(country: likeliest?.country) : .water)
        var place = Placemark(at: point, provider: .offline, attribution: Gazetteer.attribution)
        let lake = distance > Self.dryRadius ? lakes.outline(at: point)?.name : nil
        place.inlandWater = lake
        switch ground {
        case .land(let country):
            if let town = country == nil && borders != nil ? nil : town(at: point, in: country) {
                place = placemark(at: point, in: town)
                place.inlandWater = lake
            } else {
                gazetteer.fill(&place, state: nil, country: country)
                place.country = place.country ?? ownLand?.name
                describe(&place, in: country)
            }
            place.timeZone = country.flatMap { timeZone(at: point, in: $0) }
        case .border(let countries):
            let names = countries.map { gazetteer.areas[$0].name }.joined(separator: " and ")
            describe(&place, in: countries.first, area: "near the border of \(names)")
        case .water:
            place.ocean = ownSea?.name ?? (lake == nil ? Seas.name(at: point) : nil)
            describe(&place, in: nil)
        }
        if lake != nil || (place.locality == nil && (ownLand ?? ownSea) != nil) {
            place.attribution += "; made with Natural Earth"
        }
        if borders != nil, ownLand == nil, place.locality == nil { place.attribution += "; borders from DCW-GMT" }
        return place.name == nil ? nil : place
    }

    /// For a place that a server found, which knows no time zones.
    package func timeZone(of place: Placemark) -> String? {
        place.isoCountryCode.flatMap { gazetteer.areasByCode[$0] }.flatMap { country in
            // The middle of a country or a state says nothing of its other end.
            place.locality == nil && place.thoroughfare == nil
                ? gazetteer.onlyTimeZone(of: country) : timeZone(at: place.coordinate, in: country)
        }
    }

    private func placemark(at point: Coordinate, in town: Gazetteer.Town) -> Placemark {
        var place = gazetteer.placemark(of: town)
        let distance = town.point.distance(to: point)
        place.distance = distance
        place.subLocality =
            gazetteer.nearestTown(to: point, within: min(distance, Self.districtRange)) {
                $0.isDistrict && $0.country == town.country
            }?
            .name
        place.formattedAddress = AddressFormat.text(of: place)
        return place
    }

    /// Names a point outside any town by its water and by the way from the nearest one.
    private func describe(_ place: inout Placemark, in country: Int?, area: String? = nil) {
        let water = place.inlandWater ?? place.ocean
        let landmark = gazetteer.nearestTown(to: place.coordinate, within: Self.landmarkRange) {
            !$0.isDistrict && (country == nil || $0.country == country)
        }
        guard let landmark else {
            place.name = water ?? area ?? place.country
            place.formattedAddress = [water, area ?? place.country].compactMap(\.self).joined(separator: ", ")
            return
        }
        let way = Geodesic(from: landmark.point, to: place.coordinate)
        let offset =
            "\(max(Int((way.distance / 1000).rounded()), 1)) km \(way.bearing.compassPoint) of \(landmark.name)"
        let areas = [landmark.state, landmark.country].map { $0.flatMap { gazetteer.areas[$0].name.nonEmpty } }
        place.name = water ?? offset
        place.distance = way.distance
        place.formattedAddress = ([water, offset] + (area == nil ? areas : [area])).compactMap(\.self).joined(
            separator: ", ")
    }
}

extension Double {
    /// For a bearing from 0 to 360.
    var compassPoint: String {
        ["north", "northeast", "east", "southeast", "south", "southwest", "west", "northwest"][
            Int((self / 45).rounded()) % 8]
    }
}
