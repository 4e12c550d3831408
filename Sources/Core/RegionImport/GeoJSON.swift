import GeoFiles
import Geofencing
import LocationModel
import LocationProtocol

package enum GeoJSON {
    /// So many features keep all their properties, so that a message can list them.
    private static let wholeFeatures = 100

    /// A collection, a feature or a geometry. A fault in one feature stays with that feature.
    private struct Object: Decodable {
        var features: [Feature] = []
        var isCollection = false
        var hasType = true

        private enum CodingKeys: CodingKey { case type, features, geometry, geometries, coordinates, properties, id }
        private typealias Members = KeyedDecodingContainer<CodingKeys>

        init(from decoder: any Decoder) throws {
            let members = try? decoder.container(keyedBy: CodingKeys.self)
            if let members, Self.type(members) == "featurecollection" {
                features = try members.decode([Object].self, forKey: .features).flatMap(\.features)
                isCollection = true
                return
            }
            var feature = Feature(place: "")
            defer { features = [feature] }
            guard let members, let type = Self.type(members) else {
                (hasType, feature.problem) = (false, "it has no \"type\"")
                return
            }
            guard type == "feature" else {
                Self.addGeometry(members, to: &feature)
                return
            }
            for (key, value) in ((try? members.decode([String: Scalar].self, forKey: .properties)) ?? [:]).sorted(by: {
                $0.key < $1.key
            }) {
                if let text = value.text { feature.properties[key.lowercased()] = text }
            }
            feature.name =
                ["identifier", "name", "title", "label", "id"].lazy.compactMap { feature.properties[$0] }.first {
                    !$0.isEmpty
                }
                ?? (try? members.decode(Scalar.self, forKey: .id))?.text
            if let geometry = try? members.nestedContainer(keyedBy: CodingKeys.self, forKey: .geometry) {
                Self.addGeometry(geometry, to: &feature)
            }
        }

        private static func type(_ members: Members) -> String? {
            (try? members.decode(String.self, forKey: .type))?.lowercased()
        }

        private static func addGeometry(_ members: Members, to feature: inout Feature) {
            func path(_ positions: [Position]) -> [Coordinate] {
                if positions.contains(where: { $0.numbers == nil }) {
                    feature.problem = "a position must be [longitude, latitude]"
                }
                return positions.compactMap(\.numbers).map { feature.coordinate(longitude: $0.x, latitude: $0.y) }
            }
            func coordinates<Value: Decodable>() throws -> Value {
                try members.decode(Value.self, forKey: .coordinates)
            }
            do {
                switch type(members) {
                case "point": feature.points += path([try coordinates()])
                case "multipoint": feature.points += path(try coordinates())
                case "linestring": feature.lines += [path(try coordinates())]
                case "multilinestring": feature.lines += (try coordinates() as [[Position]]).map(path)
                case "polygon": feature.addPolygon((try coordinates() as [[Position]]).map(path))
                case "multipolygon":
                    for rings in try coordinates() as [[[Position]]] { feature.addPolygon(rings.map(path)) }
                case "geometrycollection":
                    var parts = try members.nestedUnkeyedContainer(forKey: .geometries)
                    while !parts.isAtEnd {
                        addGeometry(try parts.nestedContainer(keyedBy: CodingKeys.self), to: &feature)
                    }
                case let other: feature.problem = "\((other ?? "").quoted) is not a type of GeoJSON geometry"
                }
            } catch {
                feature.problem = "its coordinates are not numbers nested as its type asks"
            }
        }
    }

    /// An array for each would take three times the memory.
    private struct Position: Decodable {
        let numbers: SIMD2<Double>?

        init(from decoder: any Decoder) throws {
            var list = try decoder.unkeyedContainer()
            numbers = list.count ?? 0 < 2 ? nil : SIMD2(try list.decode(Double.self), try list.decode(Double.self))
        }
    }

    private struct Scalar: Decodable {
        let text: String?

        init(from decoder: any Decoder) throws {
            let value = try decoder.singleValueContainer()
            text =
                (try? value.decode(String.self)) ?? (try? value.decode(Double.self)).map {
                    Int(exactly: $0)?.description ?? $0.description
                }
                ?? (try? value.decode(Bool.self))?.description
        }
    }

    static func features(in text: ArraySlice<UInt8>, limit: Int, keeps: (String) -> Bool) throws(FileFault) -> [Feature]
    {
        do {
            let ranges = FeatureRanges(in: text, limit: limit)
            try Feature.check(count: ranges.entries.count, limit: limit)
            let whole = try decodeJSON(Object.self, from: ranges.rest)
            guard whole.hasType else { throw FileFault("this JSON is not GeoJSON: it has no \"type\"") }
            var features = whole.features
            for entry in whole.isCollection ? ranges.entries : [] {
                for var feature in try decodeJSON(Object.self, from: entry).features {
                    if features.count >= wholeFeatures {
                        feature.properties = feature.properties.filter { keeps($0.key) }
                    }
                    features.append(feature)
                }
                try Feature.check(count: features.count, limit: limit)
            }
            for index in features.indices { features[index].place = "feature \(index + 1)" }
            return features
        } catch let fault as FileFault {
            throw fault
        } catch DecodingError.dataCorrupted {
            throw FileFault(
                "broken JSON; `jq . FILE` shows where. If it has one feature a line, join them with "
                    + #"`jq -s '{type:"FeatureCollection",features:.}'`"#)
        } catch {
            throw FileFault("a FeatureCollection needs an array of \"features\"")
        }
    }

    /// One feature that imports to the same area. GeoJSON has no circles, so one is a point with a radius.
    package static func feature(of region: Region) -> [UInt8] {
        JSONWriter.line { json in
            json.member("type", "Feature")
            json.member("properties") { json in
                json.member("identifier", region.identifier)
                json.member("name", region.identifier)
                json.member("radius", region.circle?.radius)
                json.options(of: region)
            }
            json.member("geometry") { json in
                guard let center = region.circle?.center else {
                    return json.members(of: (region.polygons ?? []).flatMap(\.forGeoJSON))
                }
                json.member("type", "Point")
                json.key("coordinates")
                json.array([center.longitude, center.latitude]) { $0.number($1) }
            }
        }.dropLast()
    }
}
