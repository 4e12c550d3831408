import FoundationEssentials
import LocationModel
import LocationSupport

/// Finds the point in a `geo:` URI or in a link to a map. Nothing is fetched.
struct MapLink {
    /// Parameters that hold the place itself, and those that hold only the middle of the view.
    private static let placeNames = [
        "whatshere[point]", "poi[point]", "q", "query", "destination", "daddr", "coordinate", "marker", "to", "pt",
    ]
    private static let viewNames = ["ll", "center", "cp"]
    /// A bare pair of numbers is read only from a site whose order is known. Each is a label of the host's name.
    private static let latitudeFirstSites: Set = [
        "google", "apple", "openstreetmap", "osm", "bing", "waze", "here", "plus",
    ]
    private static let longitudeFirstSites: Set = ["yandex", "ya", "2gis", "arcgis", "mapy"]
    /// These shift their coordinates by hundreds of metres, as the law of China demands.
    private static let shiftedSites: Set = ["amap", "baidu"]
    private static let noPoint = WrittenPoint.unreadable(
        cure: "this link names no one point; open it, and copy the place's coordinates or its full address")

    private let site: Set<String>
    /// With the fragment.
    private let path: [String]
    private let fragment: [String]
    private var parameters: [String: String] = [:]

    /// Nil if the text is no link.
    static func reading(of text: String) -> WrittenPoint? {
        let lowered = text.lowercased()
        if lowered.hasPrefix("geo:") { return geoURI(text.dropFirst("geo:".count)) }
        guard ["http://", "https://", "www.", "maps."].contains(where: lowered.hasPrefix) else { return nil }
        return MapLink(text[...]).point ?? noPoint
    }

    private init(_ text: Substring) {
        let rest = text.firstRange(of: "://").map { text[$0.upperBound...] } ?? text[...]
        let pieces = rest.split(omittingEmptySubsequences: false, whereSeparator: "?&#".contains)
        let location = pieces[0].split(separator: "/")
        site = Set((location.first ?? "").lowercased().split(separator: ".").map(String.init))
        let fragment = rest.drop { $0 != "#" }.dropFirst().prefix { $0 != "&" }.split(separator: "/")
        path = (location.dropFirst() + fragment).map(Self.decoded)
        self.fragment = fragment.map(String.init)
        for piece in pieces.dropFirst() {
            let name = piece.prefix { $0 != "=" }
            parameters[Self.decoded(name).lowercased()] = Self.decoded(piece.dropFirst(name.count + 1))
        }
    }

    /// A pin comes before the middle of the view, which may be far from it.
    private var point: WrittenPoint? {
        guard site.isDisjoint(with: Self.shiftedSites) else { return nil }
        guard !site.isDisjoint(with: Self.latitudeFirstSites.union(Self.longitudeFirstSites)) else {
            return WrittenPoint.labelled(parameters) ?? fragmentView
        }
        if path.contains("dir") || path.contains("directions") { return pair(in: ["destination", "daddr", "to"]) }
        let pins = [googlePin, bingPin, WrittenPoint.labelled(parameters), pair(in: Self.placeNames)]
        let views = [pair(in: Self.viewNames), googleView, fragmentView]
        return (pins + path.map(pair) + views).compactMap(\.self).first
    }

    private var googlePin: WrittenPoint? {
        let fields = (path + [parameters["data"] ?? ""]).flatMap { $0.split(separator: "!") }
        // Earlier ones are places that were looked at before.
        return Array(zip(fields, fields.dropFirst())).last { $0.hasPrefix("3d") && $1.hasPrefix("4d") }
            .flatMap { pair("\($0.dropFirst(2)),\($1.dropFirst(2))") }
    }

    /// `sp=point.LAT_LON_NAME`.
    private var bingPin: WrittenPoint? {
        parameters["sp"].flatMap {
            pair($0.trimmingPrefix("point.").split(separator: "_").prefix(2).joined(separator: ","))
        }
    }

    /// `@LAT,LON,ZOOM`.
    private var googleView: WrittenPoint? {
        path.first { $0.hasPrefix("@") }.flatMap {
            pair($0.dropFirst().split(separator: ",").prefix(2).joined(separator: ","))
        }
    }

    /// `#ZOOM/LAT/LON`, as OpenStreetMap, our own map and many others have it.
    private var fragmentView: WrittenPoint? {
        guard fragment.count >= 3, Double(fragment[0].trimmingPrefix("map=")).map((0...24).contains) == true else {
            return nil
        }
        return pair(fragment[1...2].joined(separator: ","))
    }

    private func pair(in names: [String]) -> WrittenPoint? {
        names.lazy.compactMap { parameters[$0].flatMap(pair) }.first
    }

    private func pair(_ value: String) -> WrittenPoint? {
        if case .point(let point)? = PlusCode.reading(of: value) { return .point(point) }
        // A query has "+" for a space, and may have a label in brackets behind the numbers.
        let text = String(value.prefix { $0 != "(" }.map { $0 == "+" ? " " : $0 == "~" ? "," : $0 })
        guard text.contains(where: ".,°".contains),
            let point = Coordinate(written: String(text.trimmingPrefix("loc:").trimmingPrefix("ll.")))
        else { return nil }
        let isSwapped = !site.isDisjoint(with: Self.longitudeFirstSites)
        return WrittenPoint(
            checking: isSwapped ? Coordinate(latitude: point.longitude, longitude: point.latitude) : point)
    }

    /// RFC 5870, and Android's `geo:0,0?q=LAT,LON(label)`.
    private static func geoURI(_ text: Substring) -> WrittenPoint {
        let link = MapLink(text)
        if let pin = link.pair(in: ["q"]) { return pin }
        let parts = text.prefix { $0 != "?" }.lowercased().split(separator: ";")
        guard !parts.contains(where: { $0.hasPrefix("crs=") && $0 != "crs=wgs84" }) else {
            return .unreadable(cure: "its crs must be wgs84")
        }
        let numbers = parts.first?.split(separator: ",") ?? []
        guard (2...3).contains(numbers.count), let point = link.pair(numbers.prefix(2).joined(separator: ",")),
            link.parameters["q"] == nil || point.coordinate != Coordinate(latitude: 0, longitude: 0)
        else { return .unreadable(cure: "write geo:LAT,LON, or give the address by itself") }
        return point
    }

    private static func decoded(_ text: Substring) -> String {
        URLComponents(string: "#\(text)")?.fragment ?? String(text)
    }
}
