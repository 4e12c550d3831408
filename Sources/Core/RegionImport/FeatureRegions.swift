import GeoFiles
import Geofencing
import LocationModel
import LocationProtocol
import LocationSupport

/// The regions that one feature gives, still without identifiers.
struct FeatureRegions {
    /// Kept free in a request for the identifier, even if every byte of it is escaped, and the request's own members.
    private static let requestReserveInBytes = 2048
    private static let mostLabels = 8

    private(set) var regions: [Region] = []
    /// What was changed or left out.
    private(set) var remarks: [(kind: RegionImporter.Note.Kind, reason: String)] = []

    /// The feature's own radius and options go before `radius` and those of `defaults`.
    init(_ feature: Feature, radius: Double?, defaults: Region) throws(FeatureFault) {
        if let problem = feature.problem { throw FeatureFault(problem) }
        // Our exports have an "identifier". In other files a property such as "margin" may mean something else.
        let isOurs = feature.properties["identifier"] != nil
        var region = defaults
        if isOurs { try Self.readOptions(feature.properties, into: &region) }
        region.notifyOnEntry = region.notifyOnEntry && defaults.notifyOnEntry
        region.notifyOnExit = region.notifyOnExit && defaults.notifyOnExit
        // An alarm that was passed over would leave its user unprotected.
        if let word = feature.properties["alarm"]?.trimmed, !word.isEmpty {
            if let side = Region.AlarmSide(rawValue: word.lowercased()) {
                region.alarm = side
            } else {
                let reason = "its alarm must be \(RegionOption.expectedSide), not \(word.quoted); the rest was taken"
                remarks.append((.skipped, reason))
            }
        }
        let shapes =
            feature.polygons.isEmpty
            ? try circles(of: feature, radius: radius) : [try area(of: feature.polygons, closesOverPoles: !isOurs)]
        for shape in shapes {
            region.shape = shape
            regions.append(region)
        }
        guard
            feature.polygons.isEmpty
                || JSONWriter.line({ $0.members(of: region) }).count < Limits.requestBytes - Self.requestReserveInBytes
        else { throw FeatureFault("it is larger than the limit of 4 MiB for one region; simplify it") }
        // A point inside a polygon is its label.
        let strayPoints = feature.points.prefix(Self.mostLabels).filter { point in
            !feature.polygons.contains { $0.covers(point) }
        }
        if !feature.polygons.isEmpty, !strayPoints.isEmpty || feature.points.count > Self.mostLabels {
            remarks.append((.skipped, "its points were left out; its polygons were taken"))
        }
        if !feature.lines.isEmpty { remarks.append((.skipped, "its lines have no inside; the rest was taken")) }
    }

    private mutating func area(of written: [Polygon], closesOverPoles: Bool) throws(FeatureFault) -> Region.Shape {
        let polygons = written.map { closesOverPoles ? $0.closedOverPole ?? $0 : $0 }
        if polygons != written { remarks.append((.repaired, "a ring runs round a pole, and was closed over it")) }
        do throws(LocationError) {
            do throws(LocationError) {
                _ = try Boundary(.polygons(polygons), limitsCrossings: true)
                return .polygons(polygons)
            } catch {
                if error.code == .limitExceeded { throw error }
            }
            let mended = try Polygon.repaired(polygons)
            guard (try? Boundary(.polygons(mended))) != nil else { throw .invalid("its polygon encloses no area") }
            remarks.append((.repaired, "a ring crossed itself or another; all that it enclosed was kept"))
            return .polygons(mended)
        } catch {
            throw FeatureFault(error.message)
        }
    }

    private mutating func circles(of feature: Feature, radius given: Double?) throws(FeatureFault) -> [Region.Shape] {
        guard !feature.points.isEmpty else {
            throw FeatureFault(
                feature.lines.isEmpty ? "it has no geometry" : "a line has no inside; draw it as a polygon")
        }
        guard let radius = try ownRadius(in: feature.properties) ?? given else {
            throw FeatureFault("a point needs a radius; give --radius METRES")
        }
        if let beyond = feature.points.first(where: { !$0.isValid }) {
            throw FeatureFault("longitude \(beyond.longitude) is not within ±180")
        }
        return feature.points.map { .circle(center: $0, radius: radius) }
    }

    /// The name is in lower case. Its length is looked at first, which spares most properties the search.
    static func mayGiveRadius(_ property: String) -> Bool {
        property.utf8.count > 5 && property.firstRange(of: "radius") != nil
    }

    /// From `radius` or the like of `radius_km`, and from `units`.
    private mutating func ownRadius(in properties: [String: String]) throws(FeatureFault) -> Double? {
        let titles = properties.filter { Self.mayGiveRadius($0.key) && !$0.value.trimmed.isEmpty }
            .keys.sorted().map(Title.init)
        let withUnit = titles.first { WrittenLength.units(in: $0).contains { WrittenLength.metres(inUnit: $0) != nil } }
        guard let title = titles.first(where: { $0.written == "radius" }) ?? withUnit,
            let text = properties[title.written]
        else {
            if let other = titles.first(where: { !$0.hasAny(of: ["marker", "icon"] + TableColumns.unitWords) }) {
                remarks.append(
                    (.skipped, "its \(other.written.quoted) was not taken for the radius; if it is, call it radius"))
            }
            return nil
        }
        let unit =
            titles.first { $0.hasAny(of: TableColumns.unitWords) }.flatMap { properties[$0.written] }
            ?? TableColumns.unitWords.compactMap { properties[$0] }.first { WrittenLength.metres(inUnit: $0) != nil }
        guard let radius = WrittenLength.radius(text, title: title, unit: unit), radius > 0,
            radius <= Region.largestRadius
        else {
            let written = [text, unit].compactMap(\.self).joined(separator: " ")
            throw FeatureFault("the radius \(written.quoted) must be metres, above 0 and up to 20000000")
        }
        return radius
    }

    private static func readOptions(_ properties: [String: String], into region: inout Region) throws(FeatureFault) {
        for option in RegionOption.allCases {
            guard let text = properties[option.rawValue.lowercased()] else { continue }
            func require<Value>(_ value: Value?, toBe expected: String) throws(FeatureFault) -> Value {
                guard let value else {
                    throw FeatureFault("\(option.rawValue) must be \(expected), not \(text.quoted)")
                }
                return value
            }
            let amount = Double(text).flatMap { option.amounts.contains($0) ? $0 : nil }
            try region.read(
                option,
                flag: { () throws(FeatureFault) in
                    try require(Bool(text.lowercased()) ?? ["1": true, "0": false][text], toBe: "true or false")
                },
                amount: { unit throws(FeatureFault) in try require(amount, toBe: option.expectedAmount(of: unit)) },
                side: { () throws(FeatureFault) in
                    try require(Region.AlarmSide(rawValue: text.lowercased()), toBe: RegionOption.expectedSide)
                })
        }
    }
}
