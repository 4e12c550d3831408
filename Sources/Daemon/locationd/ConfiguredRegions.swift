import Geofencing
import LocationModel
import LocationProtocol
import LocationSupport
import Settings

/// Gathers the `[region NAME]` sections.
struct ConfiguredRegions {
    private struct Draft {
        let line: Int
        var options: Region
        var latitude: Double?
        var longitude: Double?
        var radius: Double?
        var polygons: [Polygon]?
    }

    private static let keys = ["latitude", "longitude", "radius", "geometry"] + RegionOption.allCases.map(\.key)

    private var drafts: [String: Draft] = [:]

    mutating func read(_ value: Value, of name: String, line: Int) throws(Failure) {
        let identifier = (try? Value(key: "", written: name).text()) ?? ""
        guard (1...Limits.identifierBytes).contains(identifier.utf8.count) else {
            throw Failure("a region needs a name of 1 to \(Limits.identifierBytes) bytes, as in [region home]")
        }
        var draft = drafts[identifier] ?? Draft(line: line, options: Region(identifier: identifier, polygons: []))
        switch Self.keys.first(where: { Value.isSame($0, value.key) }) {
        case "latitude": draft.latitude = try value.number("degrees", in: -90...90)
        case "longitude": draft.longitude = try value.number("degrees", in: -180...180)
        case "radius": draft.radius = try value.number("metres", in: 0...Region.largestRadius)
        case "geometry": draft.polygons = try Self.polygons(value.text())
        case let key:
            guard let option = RegionOption.allCases.first(where: { $0.key == key }) else {
                throw value.unknown(among: Self.keys)
            }
            try draft.options.read(
                option, flag: { () throws(Failure) in try value.flag() },
                amount: { unit throws(Failure) in try Self.amount(value, of: unit, for: option) },
                side: { () throws(Failure) in try Self.side(value) })
        }
        drafts[identifier] = draft
    }

    func finish(path: String) throws(Failure) -> [(Region, Boundary)] {
        try drafts.values.sorted { $0.line < $1.line }.map { draft throws(Failure) in
            var region = draft.options
            let place = "\(path):\(draft.line): region \(region.identifier.quoted)"
            switch (draft.latitude, draft.longitude, draft.radius, draft.polygons) {
            case (let latitude?, let longitude?, let radius?, nil) where radius > 0:
                region.shape = .circle(center: Coordinate(latitude: latitude, longitude: longitude), radius: radius)
            case (nil, nil, nil, let polygons?):
                region.shape = .polygons(polygons)
            default:
                throw Failure("\(place) needs latitude, longitude and a radius above 0, or else geometry")
            }
            do { return (region, try Boundary(region.shape)) } catch {
                throw Failure(
                    "\(place): geometry is not a valid polygon; `locationctl region import` mends rings that cross")
            }
        }
    }

    private static func amount(_ value: Value, of unit: String, for option: RegionOption) throws(Failure) -> Double {
        guard let amount = try? value.number(unit, in: option.amounts) else {
            throw Failure(
                "\(value.key) is \(value.written.quoted); write \(option.expectedAmount(of: unit)), "
                    + "with a decimal point and no unit")
        }
        return amount
    }

    private static func side(_ value: Value) throws(Failure) -> Region.AlarmSide {
        guard let side = Region.AlarmSide(rawValue: value.written.lowercased()) else {
            throw Failure("\(value.key) is \(value.written.quoted); write \(RegionOption.expectedSide)")
        }
        return side
    }

    private static func polygons(_ text: String) throws(Failure) -> [Polygon] {
        guard let fields = try? decodeJSON(Fields.self, from: text.utf8) else {
            throw Failure("geometry is not JSON; write a GeoJSON Polygon or MultiPolygon on one line")
        }
        do { return try fields.polygons() } catch {
            throw Failure(
                "geometry must be a Polygon or MultiPolygon whose rings have three or more [longitude, latitude]")
        }
    }
}
