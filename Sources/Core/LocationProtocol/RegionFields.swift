import LocationModel

extension Region {
    static let fieldNames =
        ["identifier", "latitude", "longitude", "radius", "geometry"] + RegionOption.allCases.map(\.rawValue) + [
            "persistent"
        ]

    /// Reads the fields of `addRegion`, which are also those of an entry of `listRegions`.
    package init(_ fields: Fields) throws(LocationError) {
        self.init(identifier: try fields.identifier(), shape: try fields.shape())
        for option in RegionOption.allCases {
            try read(
                option, flag: { () throws(LocationError) in try fields.flag(option.rawValue) },
                amount: { unit throws(LocationError) in
                    try fields.value(option.rawValue, option.expectedAmount(of: unit), where: option.amounts.contains)
                }, side: fields.alarmSide)
        }
        persistent = try fields.flag("persistent") ?? true
        guard persistent || alarm == nil else {
            throw .invalid("an \"alarm\" must outlast its connection; leave out \"persistent\":false")
        }
    }
}

extension Fields {
    func identifier() throws(LocationError) -> String {
        try required("identifier", "a string of 1 to \(Limits.identifierBytes) bytes") {
            (1...Limits.identifierBytes).contains($0.utf8.count)
        }
    }

    /// Nil stands for every region.
    func identifiers() throws(LocationError) -> Set<String>? {
        let names: [String]? = try value(
            "identifiers", "a list of regions' identifiers, each a string of 1 to \(Limits.identifierBytes) bytes"
        ) { $0.allSatisfy { (1...Limits.identifierBytes).contains($0.utf8.count) } }
        guard names?.count ?? 0 <= Limits.identifiersPerSubscription else {
            throw LocationError(
                .limitExceeded,
                "\"identifiers\" may name at most \(Limits.identifiersPerSubscription) regions; leave it out to hear all"
            )
        }
        return names.map(Set.init)
    }

    fileprivate func alarmSide() throws(LocationError) -> Region.AlarmSide? {
        let word: String? = try value("alarm", RegionOption.expectedSide) { Region.AlarmSide(rawValue: $0) != nil }
        return word.flatMap(Region.AlarmSide.init)
    }

    fileprivate func shape() throws(LocationError) -> Region.Shape {
        guard has("geometry") else {
            return .circle(
                center: try coordinate(),
                radius: try required("radius", "a number of metres above 0 and up to 20000000") {
                    $0 > 0 && $0 <= Region.largestRadius
                })
        }
        if let extra = ["latitude", "longitude", "radius"].first(where: has) {
            throw .invalid("\"geometry\" and \"\(extra)\" exclude each other; give a polygon or a circle")
        }
        return .polygons(try object("geometry", "a GeoJSON Polygon or MultiPolygon").polygons())
    }

    /// Reads a GeoJSON geometry. Other members, such as `bbox`, are ignored.
    package func polygons() throws(LocationError) -> [Polygon] {
        let type: String = try required("type", "Polygon or MultiPolygon") { $0 == "Polygon" || $0 == "MultiPolygon" }
        let parts: [[[[Double]]]] =
            type == "Polygon"
            ? [try required("coordinates", "an array of rings, each an array of [longitude, latitude]")]
            : try required("coordinates", "an array of polygons, each an array of rings of [longitude, latitude]")
        guard !parts.isEmpty, !parts.contains(where: \.isEmpty) else {
            throw refusal("coordinates", mustBe: "at least one ring for each polygon")
        }
        return try parts.map { rings throws(LocationError) in Polygon(rings: try rings.map(ring)) }
    }

    private func ring(_ positions: [[Double]]) throws(LocationError) -> [Coordinate] {
        var ring = try positions.map { position throws(LocationError) in
            // Some files cross the antimeridian with longitudes past 180, and some have a rounding error above 90.
            guard position.count >= 2, abs(position[0]) <= 360, abs(position[1]) <= 90 + 1e-9 else {
                throw refusal(
                    "coordinates",
                    mustBe: "[longitude, latitude] with latitude from -90 to 90, not \(Array(position.prefix(3)))")
            }
            return Coordinate(latitude: min(max(position[1], -90), 90), longitude: position[0])
        }
        if let first = ring.first, first != ring.last { ring.append(first) }
        guard ring.count >= 4 else { throw refusal("coordinates", mustBe: "rings of at least three corners") }
        return ring
    }
}
