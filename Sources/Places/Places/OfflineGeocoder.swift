import CommandOptions
import Geodesy
import LocationModel

/// All that is known without a server.
package struct OfflineGeocoder {
    /// Metres up to which a town still helps to say where a point is.
    private static let landmarkRange = 300_000.0
    /// Metres from its centre within which a point is in a town, however small that is.
    private static let leastTownReach = 3000.0
    /// Metres from a town's centre within which no lake is named, since the lakes' outlines are coarse.
    private static let dryRadius = 1000.0
    /// Metres from a district's centre up to which a point is said to be in it.
    private static let districtRange = 2000.0

    package var gazetteer = Gazetteer()
    package var countries = Outlines()
    package var seas = Outlines()
    package var lakes = Outlines()

    package init() {}

    package func search(_ query: String, near: Coordinate?, limit: Int) -> [Placemark] {
        gazetteer.search(query, near: near, limit: limit)
    }

    /// Nil if nothing is known of the point.
    package func placemark(at point: Coordinate) -> Placemark? {
        let land = countries.outline(at: point)
        let country = land?.codes.lazy.compactMap { gazetteer.areasByCode[$0] }.first
        let sea = land == nil ? seas.outline(at: point) : nil
        let lake = lakes.outline(at: point)
        var town = gazetteer.town(at: point)
        // Outlines are coarse: Monte-Carlo lies in both France and the sea. So within a town they do not count.
        let distance = town.map { $0.point.distance(to: point) } ?? .infinity
        let isInTown = distance <= max(town?.radius ?? 0, Self.leastTownReach)
        if !isInTown, sea != nil {
            town = nil
        } else if !isInTown, let country {
            town = gazetteer.town(at: point, in: country)
        }
        var place: Placemark
        if let town {
            place = placemark(at: point, in: town)
        } else {
            place = Placemark(at: point, provider: .offline, attribution: Gazetteer.attribution)
            gazetteer.fill(&place, state: nil, country: country)
            place.country = place.country ?? land?.name
            place.timeZone = country.flatMap(gazetteer.onlyTimeZone)
            place.ocean = sea?.name
        }
        place.inlandWater = distance > Self.dryRadius ? lake?.name : nil
        if town == nil { describe(&place, in: country) }
        if place.inlandWater != nil || (town == nil && (land ?? sea) != nil) {
            place.attribution += "; made with Natural Earth"
        }
        return place.name == nil ? nil : place
    }

    /// For a place that a server found, which knows no time zones.
    package func timeZone(of place: Placemark) -> String? {
        place.isoCountryCode.flatMap { gazetteer.areasByCode[$0] }.flatMap { country in
            // The middle of a country or a state says nothing of its other end.
            place.locality == nil && place.thoroughfare == nil
                ? gazetteer.onlyTimeZone(of: country) : gazetteer.timeZone(at: place.coordinate, in: country)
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
    private func describe(_ place: inout Placemark, in country: Int?) {
        let water = place.inlandWater ?? place.ocean
        let landmark = gazetteer.nearestTown(to: place.coordinate, within: Self.landmarkRange) {
            !$0.isDistrict && (country == nil || $0.country == country)
        }
        guard let landmark else {
            place.name = water ?? place.country
            place.formattedAddress = [water, place.country].compactMap(\.self).joined(separator: ", ")
            return
        }
        let way = Geodesic(from: landmark.point, to: place.coordinate)
        let offset = "\(Int((way.distance / 1000).rounded())) km \(way.bearing.compassPoint) of \(landmark.name)"
        let areas = [landmark.state, landmark.country].map { $0.flatMap { gazetteer.areas[$0].name.nonEmpty } }
        place.name = water ?? offset
        place.distance = way.distance
        place.formattedAddress = ([water, offset] + areas).compactMap(\.self).joined(separator: ", ")
    }
}

extension Double {
    /// For a bearing from 0 to 360.
    var compassPoint: String {
        ["north", "northeast", "east", "southeast", "south", "southwest", "west", "northwest"][
            Int((self / 45).rounded()) % 8]
    }
}
