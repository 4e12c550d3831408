import FoundationEssentials
import Geodesy
import LocationModel
import LocationProtocol

/// Questions for a Nominatim server.
package enum Nominatim {
    package typealias Question = ServerQuestion<[Placemark]>

    private static let format = [("format", "jsonv2"), ("addressdetails", "1")]
    /// Degrees from the point that results should be near to each edge of the preferred box.
    private static let boxReach = 0.2
    /// How far Nominatim looks around a position in a query.
    private static let nearbyDegrees = 0.1
    /// Nominatim's `place_rank` of a country. Larger areas have lower ranks.
    private static let countryRank = 4
    /// Metres within which two places of one name and address are one, mapped both as a point and as a building.
    private static let sameSiteRange = 50.0

    package static func search(_ query: String, near: Coordinate?, language: String?, limit: Int) -> Question {
        let parameters = [("q", query), ("limit", String(limit))] + (near.map { [("viewbox", box(around: $0))] } ?? [])
        return Question(path: "/search", parameters: parameters + common(language)) {
            status, body throws(Question.Nonsense) in
            try places(status: status, body: body).withoutRepeats(limit: limit)
        }
    }

    /// Any server answers this, nearest first, but only within `nearbyReach`.
    package static func search(for kind: PlaceKind, near point: Coordinate, language: String?) -> Question {
        let place = [point.latitude, point.longitude].map { $0.text(decimals: coordinateDecimals) }
        // It takes only numbers with a decimal point for a position.
        let position = place.map { $0.contains(".") ? $0 : $0 + ".0" }.joined(separator: ",")
        return search(parameters: [("q", "[\(kind.tag ?? "")] \(position)")] + common(language))
    }

    /// Only a server that has imported its special phrases answers this, and in no order.
    package static func search(for kind: PlaceKind, within radius: Double, of point: Coordinate, language: String?)
        -> Question
    {
        let box = box(around: point, reach: radius / point.metresPerDegree, decimals: 4)
        return search(
            parameters: [("q", "[\(kind.tag ?? "")]"), ("viewbox", box), ("bounded", "1")] + common(language))
    }

    /// In metres, to the east and west, where it is least.
    package static func nearbyReach(at point: Coordinate) -> Double { nearbyDegrees * point.metresPerDegree.x }

    /// Those within `radius` metres, nearest first, each with its distance.
    package static func nearest(of places: [Placemark], to point: Coordinate, radius: Double, limit: Int) -> [Placemark]
    {
        var found = places
        for index in found.indices { found[index].distance = found[index].coordinate.distance(to: point) }
        return found.filter { $0.distance ?? 0 <= radius }.sorted { $0.distance ?? 0 < $1.distance ?? 0 }
            .withoutRepeats(limit: limit, within: sameSiteRange)
    }

    private static func search(parameters: [(String, String)]) -> Question {
        Question(path: "/search", parameters: parameters + [("limit", String(PlacesRequest.mostPlacemarks))]) {
            status, body throws(Question.Nonsense) in try places(status: status, body: body)
        }
    }

    private static func places(status: Int, body: Data) throws(Question.Nonsense) -> [Placemark] {
        guard status == 200, let found: [Place] = Question.decode(body) else {
            throw Question.refusal(status: status, message: (Question.decode(body) as Refusal?)?.message)
        }
        return found.map(\.placemark)
    }

    package static func reverse(_ point: Coordinate, language: String?) -> Question {
        let parameters = [
            ("lat", point.latitude.text(decimals: coordinateDecimals)),
            ("lon", point.longitude.text(decimals: coordinateDecimals)),
        ]
        return Question(path: "/reverse", parameters: parameters + common(language)) {
            status, body throws(Question.Nonsense) in
            guard status == 200, let found: Place = Question.decode(body) else {
                let message = (Question.decode(body) as Refusal?)?.message
                if status == 200, message == "Unable to geocode" { return [] }
                throw Question.refusal(status: status, message: message)
            }
            var place = found.placemark
            // Outside the area that it has imported, a server knows only the country, whose point may be far away.
            if found.isCountry {
                (place.latitude, place.longitude, place.region) = (point.latitude, point.longitude, nil)
            } else {
                place.distance = place.coordinate.distance(to: point)
            }
            return [place]
        }
    }

    /// Whether the server knew no more than the country.
    package static func isVague(_ place: Placemark) -> Bool {
        place.region == nil && place.country != nil && place.formattedAddress == place.country
    }

    private static func common(_ language: String?) -> [(String, String)] {
        format + (language.map { [("accept-language", $0.replacing("_", with: "-"))] } ?? [])
    }

    /// In tenths of a degree, which tells the server no more than it needs, and lets a moving client hit the cache.
    private static func box(around point: Coordinate) -> String {
        box(around: point, reach: SIMD2(repeating: boxReach), decimals: 1)
    }

    private static func box(around point: Coordinate, reach: SIMD2<Double>, decimals: Int) -> String {
        [-reach, reach].flatMap {
            [min(max(point.longitude + $0.x, -180), 180), min(max(point.latitude + $0.y, -90), 90)]
        }
        .map { $0.text(decimals: decimals) }.joined(separator: ",")
    }

    private struct Refusal: Decodable {
        private enum CodingKeys: CodingKey { case error, message }

        let message: String

        init(from decoder: any Decoder) throws {
            let members = try decoder.container(keyedBy: CodingKeys.self)
            message =
                try (try? members.decode(String.self, forKey: .error))
                ?? members.nestedContainer(keyedBy: CodingKeys.self, forKey: .error).decode(
                    String.self, forKey: .message)
        }
    }

    private struct Place: Decodable {
        private enum CodingKeys: String, CodingKey {
            case lat, lon, name, address, boundingbox, licence, category, type
            case rank = "place_rank"
            case osmID = "osm_id"
            case displayName = "display_name"
        }

        private(set) var placemark: Placemark
        let isCountry: Bool

        init(from decoder: any Decoder) throws {
            let members = try decoder.container(keyedBy: CodingKeys.self)
            func text(_ key: CodingKeys) -> String? { (try? members.decode(String.self, forKey: key))?.nonEmpty }
            guard let latitude = text(.lat).flatMap(Double.init), let longitude = text(.lon).flatMap(Double.init),
                case let point = Coordinate(latitude: latitude, longitude: longitude), point.isValid
            else { throw DecodingError.dataCorruptedError(forKey: .lat, in: members, debugDescription: "not a point") }
            isCountry = (try? members.decode(Int.self, forKey: .rank)).map { $0 <= countryRank } ?? false
            placemark = Placemark(
                at: point, provider: .nominatim,
                attribution: text(.licence) ?? "Data © OpenStreetMap contributors, ODbL")
            read(address: try members.decodeIfPresent([String: String].self, forKey: .address) ?? [:])
            placemark.formattedAddress = AddressFormat.text(of: placemark) ?? text(.displayName)
            placemark.name = text(.name) ?? placemark.formattedAddress.flatMap { _ in firstLine }
            placemark.region = Self.circle(try members.decodeIfPresent([String].self, forKey: .boundingbox) ?? [])
            // A country with no OSM object is a placeholder from outside the imported area, and its box is unreliable.
            if isCountry, !members.contains(.osmID) { placemark.region = nil }
            switch (text(.category), text(.type)) {
            case ("place", "sea"), ("place", "ocean"): placemark.ocean = text(.name)
            case ("water", _), ("natural", "water"), ("waterway", "river"): placemark.inlandWater = text(.name)
            default: break
            }
        }

        /// What a house without a name is called.
        private var firstLine: String? {
            var street = Placemark(at: placemark.coordinate, provider: .nominatim, attribution: "")
            street.isoCountryCode = placemark.isoCountryCode
            (street.thoroughfare, street.subThoroughfare) = (placemark.thoroughfare, placemark.subThoroughfare)
            return AddressFormat.text(of: street) ?? placemark.formattedAddress
        }

        private mutating func read(address: [String: String]) {
            func all(_ keys: [String]) -> [String] { keys.compactMap { address[$0]?.nonEmpty } }
            func first(_ keys: String...) -> String? { all(keys).first }
            placemark.subThoroughfare = first("house_number")
            placemark.thoroughfare = first("road", "pedestrian", "square")
            placemark.subLocality = first("suburb", "city_district", "quarter", "neighbourhood")
            placemark.locality = first("city", "town", "village", "hamlet", "municipality")
            placemark.subAdministrativeArea = first("county", "state_district")
            placemark.administrativeArea = first("state", "province", "region")
            placemark.postalCode = first("postcode")
            placemark.country = first("country")
            placemark.isoCountryCode = first("country_code")?.uppercased()
            let sights = all(["tourism", "amenity", "leisure", "historic", "aeroway"])
            placemark.areasOfInterest = sights.isEmpty ? nil : sights
        }

        /// The edges are south, north, west and east. A box round the globe is that of a place across the antimeridian.
        private static func circle(_ box: [String]) -> Placemark.Circle? {
            let edges = box.compactMap(Double.init)
            guard edges.count == 4, (0...180).contains(edges[3] - edges[2]) else { return nil }
            let corners = [0, 1].map { Coordinate(latitude: edges[$0], longitude: edges[2 + $0]) }
            guard corners.allSatisfy(\.isValid) else { return nil }
            let center = Coordinate(latitude: (edges[0] + edges[1]) / 2, longitude: (edges[2] + edges[3]) / 2)
            return Placemark.Circle(center: center, radius: corners.map(center.distance).reduce(1, max))
        }
    }
}
