import GeoFiles
import LocationSupport

/// Which column of a table holds what, going by the header alone.
struct TableColumns {
    enum Role: CaseIterable {
        case name, latitude, longitude, radius, alarm
        /// Latitude and longitude in one cell.
        case point
        /// Well-known text.
        case shape

        /// Best first.
        fileprivate var titles: [String] {
            switch self {
            case .name: ["identifier", "name", "title", "label", "place", "site", "nom", "nombre", "id"]
            case .latitude: ["latitude", "lat", "latitud", "breitengrad", "y"]
            case .longitude: ["longitude", "lon", "lng", "long", "longitud", "längengrad", "x"]
            case .radius: ["radius", "rayon"]
            case .alarm: ["alarm"]
            case .point:
                [
                    "coordinates", "coordinate", "coords", "koordinaten", "coordonnées", "latlon", "latlng", "latlong",
                    "lonlat", "lnglat", "mgrs", "utm", "pluscode", "position", "gps", "geolocation", "location",
                    "point",
                ]
            case .shape: ["wkt", "geometry", "geom", "polygon", "shape"]
            }
        }

        /// These count only as a whole title: "long name" is no longitude.
        fileprivate static let wholeTitles = ["id", "x", "y", "long", "alarm", "gps", "point", "shape", "polygon"]
    }

    /// What may stand beside "long" in the title of a longitude.
    private static let degreeWords = Hemispheres.allWords + Hemispheres.degreeWords
    private static let hemisphereWords = ["hemisphere", "hem", "hemi", "ref", "dir", "direction", "ns", "ew"]
    static let unitWords = ["unit", "units", "uom", "einheit"]

    let header: CSV.Row
    let titles: [Title]
    private var indexes: [Role: Int] = [:]
    private var doubled: Role?

    /// Nil if the row names no column of places.
    init?(header: CSV.Row) {
        self.header = header
        titles = header.cells.map(Title.init)
        for role in Role.allCases {
            let matches = matches(for: role)
            indexes[role] = matches.first
            if [.latitude, .longitude, .radius].contains(role), matches.count > 1 { doubled = role }
        }
        if let latitude = self[.latitude], let longitude = self[.longitude], latitude != longitude {
            indexes[.point] = nil
        } else {
            (indexes[.latitude], indexes[.longitude]) = (nil, nil)
            indexes[.point] = titles.firstIndex { Self.axes(in: $0).count == 2 } ?? self[.point]
            guard self[.point] != nil || self[.shape] != nil else { return nil }
        }
        if self[.name] == self[.point] || self[.name] == self[.shape] { indexes[.name] = nil }
    }

    subscript(role: Role) -> Int? { indexes[role] }

    /// A title above the header, such as "Depot coordinates", may pass for a header of one column.
    var roleCount: Int { indexes.count }

    /// The order in which the column of points has its numbers, if its title says.
    var firstAxis: WrittenDegrees.Axis? {
        self[.point].map { Self.axes(in: titles[$0]) }.flatMap { $0.count == 2 ? $0[0] : nil }
    }

    /// Refuses a header that is not clear, and sets the column of names if one is asked for.
    mutating func settle(nameColumn: String?) throws(FileFault) {
        if let doubled, self[doubled] != nil {
            throw refusal("two columns could be the \(doubled.titles[0]); rename or remove one")
        }
        guard let nameColumn else { return }
        indexes[.name] = titles.firstIndex { $0.written.lowercased() == nameColumn.trimmed.lowercased() }
        guard self[.name] != nil else { throw refusal("no column is called \(nameColumn.quoted)") }
    }

    func refusal(_ reason: String) -> FileFault {
        FileFault(line: header.line, "\(reason). The columns are \(titles.map(\.written).listed)")
    }

    /// Whether the title is such as "N/S", "hemisphere" or "GPSLatitudeRef".
    func namesHemisphere(at index: Int) -> Bool {
        let words = titles[index].words
        let ofAxis = Self.axes(in: titles[index]).count == 1
        // A bare "direction" or "ref" is as likely a bus's heading or a number.
        return words.contains(where: Self.hemisphereWords.prefix(3).contains) || ["ns", "ew"].contains(words.joined())
            || (ofAxis && titles[index].hasAny(of: Self.hemisphereWords))
            || (words.count > 1 && words.allSatisfy((Hemispheres.allWords + ["or"]).contains))
    }

    /// The axes that a title names, in its order.
    static func axes(in title: Title) -> [WrittenDegrees.Axis] {
        title.words.flatMap { word -> [WrittenDegrees.Axis] in
            if ["latlon", "latlng", "latlong"].contains(word) { return [.latitude, .longitude] }
            if ["lonlat", "lnglat", "longlat", "xy"].contains(word) { return [.longitude, .latitude] }
            return Role.latitude.titles.contains(word)
                ? [.latitude] : Role.longitude.titles.contains(word) ? [.longitude] : []
        }
    }

    /// A whole title is better than a word of one, as in "Site name" or "radius (m)".
    private func matches(for role: Role) -> [Int] {
        let candidates = titles.indices.filter { index in
            switch role {
            case .latitude, .longitude: !namesHemisphere(at: index) && Self.axes(in: titles[index]).count < 2
            case .radius: !titles[index].hasAny(of: Self.unitWords)
            case .point: !titles[index].hasAny(of: Role.name.titles)
            default: true
            }
        }
        func whole(_ name: String) -> [Int] {
            candidates.filter { index in
                let words = titles[index].words
                return words.joined() == name
                    || (name == "long" && words.filter { !Self.degreeWords.contains($0) } == [name])
            }
        }
        let exact = role.titles.lazy.filter { $0 != "id" }.map(whole)
        let partial = role.titles.lazy.filter { !Role.wholeTitles.contains($0) }.map { name in
            candidates.filter { titles[$0].words.contains(name) }
        }
        return exact.first { !$0.isEmpty } ?? partial.first { !$0.isEmpty } ?? (role == .name ? whole("id") : [])
    }
}

extension CSV.Row {
    /// Nil if it is empty.
    func cell(_ index: Int?) -> String? {
        index.flatMap { cells.dropFirst($0).first?.trimmed }.flatMap { $0.isEmpty ? nil : $0 }
    }
}
