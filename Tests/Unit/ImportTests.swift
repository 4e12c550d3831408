import GeoFiles
import Geofencing
import LocationModel
import LocationSupport
import RegionImport
import Testing

private func plan(_ file: String, after existing: [Region] = []) throws -> RegionImporter {
    RegionImporter(try FeatureFile.features(in: Array(file.utf8)), stem: "f", radius: 50, existing: existing)
}

private func ring(_ corners: [(Double, Double)]) -> [Coordinate] {
    (corners + corners.prefix(1)).map { Coordinate(latitude: $1, longitude: $0) }
}

private func imported(_ polygon: Polygon) -> RegionImporter {
    var feature = Feature(place: "")
    feature.polygons = [polygon]
    return RegionImporter([feature], stem: "f", radius: nil)
}

/// A row is a name and a latitude.
@Test(arguments: [
    (",1 ,2 ,3", ",2 ,3", "f-2 f-3"), (",1 ,2 ,3", ",9 ,3 ,1", "f-4 f-3 f-1"), (",1 ,2", ",2.0001", "f-2"),
    ("a,1 a,2 a,3", "a,3", "a (3)"), ("a,1 a,2", "a,9 a,2", "a (3) a (2)"), ("a,1", "a,9 a,1", "a (2) a"),
    ("a,1", "a,9", "a"), (",1", ",9", "f-1"), ("a,1 a,1", "a,1 a,1", "a a (2)"), (",1 ,2", "f-2,9 ,2", "f-2 f-3"),
])
func aNumberedNameStaysWithItsPlace(first: String, second: String, expected: String) throws {
    func table(_ rows: String) -> String { "name,lat,lon\n" + rows.split(separator: " ").map { $0 + ",0\n" }.joined() }
    let again = try plan(table(second), after: try plan(table(first)).regions.map(\.region))
    #expect(again.regions.map(\.region.identifier).joined(separator: " ") == expected)
}

@Test(arguments: 0..<20)
func noEditOfAFileMovesANumberedName(seed: Int) throws {
    var chance = Seeded(seed)
    func table(_ rows: [Int]) -> String {
        "name,lat,lon\n" + rows.map { "\(["", "a", "b"][$0 % 3]),\($0),0\n" }.joined()
    }
    var stored: [String: Region] = [:]
    for _ in 0..<6 {
        // Some rows stay, or it would be another file.
        let rows = (Array(0..<6) + (6..<60).filter { _ in Bool.random(using: &chance) }).shuffled(using: &chance)
        for (region, _) in try plan(table(rows), after: Array(stored.values)).regions {
            #expect(stored.updateValue(region, forKey: region.identifier)?.shape ?? region.shape == region.shape)
        }
    }
    #expect(Set(stored.values.map(\.shape)).count == stored.count)
}

@Test func aSkippedRowsRegionIsNotAbsent() throws {
    let first = try plan("name,lat,lon\na,1,0\nb,2,0\nb,3,0\nc,4,0").regions.map(\.region)
    let again = try plan("name,lat,lon\na,1,0\nb,x,0", after: first)
    #expect(again.absent.map(\.identifier) == ["c"])
    #expect(again.doubtful.map(\.identifier) == ["b", "b (2)"])
    #expect(try plan("lat,lon,name\n1,0,a\n4,5,0,5,c", after: first).absent.isEmpty)
}

@Test(
    arguments: [
        (#""radius_km":2"#, 2000), (#""radius":2,"units":"km""#, 2000), (#""radius":2,"unit":"Van 7""#, 2),
        (#""radius":2,"unit":"KM204""#, 2), (#""radius":"","radius_km":2"#, 2000), (#""radiusFt":10"#, 3.048),
        (#""radius":2,"radius_unit":"chains""#, nil), (#""marker-radius":2"#, 50),
    ] as [(String, Double?)])
func aPropertyMayGiveTheUnit(properties: String, metres: Double?) throws {
    let file = #"{"type":"Feature","properties":{\#(properties)},"geometry":{"type":"Point","coordinates":[2,1]}}"#
    #expect(try plan(file).regions.first?.region.circle?.radius == metres)
}

@Test(arguments: [
    (#""properties":{"geofence_radius":9},"geometry":{"type":"Point","coordinates":[2,1]}"#, 1),
    (#""geometry":{"type":"GeometryCollection","geometries":[{"type":"Point","coordinates":[20,1]},TRIANGLE]}"#, 1),
    (#""geometry":{"type":"GeometryCollection","geometries":[{"type":"Point","coordinates":[2,1]},TRIANGLE]}"#, 0),
])
func whatIsPassedOverIsListed(members: String, notes: Int) throws {
    let triangle = #"{"type":"Polygon","coordinates":[[[0,0],[9,0],[9,9]]]}"#
    let importer = try plan(#"{"type":"Feature",\#(members.replacing("TRIANGLE", with: triangle))}"#)
    #expect([importer.regions.count, importer.notes.count] == [1, notes])
}

@Test func aLongCollectionKeepsWhatItsRegionsNeed() throws {
    let features = (0..<150).map {
        #"{"type":"Feature","properties":{"ref":"r\#($0)","radius":7,"alarm":"inside","note":"],\"{"},"#
            + #""geometry":{"type":"Point","coordinates":[2,1]}}"#
    }
    let file =
        #"{"name":"features","bbox":[0,0,9,9],"features":[\#(features.joined(separator: ",\n"))],"type":"FeatureCollection"}"#
    let read = try FeatureFile.features(in: Array(file.utf8), nameColumn: "Ref", keeps: RegionImporter.reads)
    let last = try #require(RegionImporter(read, stem: "f", radius: nil).regions.last?.region)
    #expect(last.identifier == "r149" && last.circle?.radius == 7 && last.alarm == .inside)
    #expect(read.last?.properties["note"] == nil)
}

@Test(
    arguments: [
        ([(-180, -70), (-60, -73), (60, -67), (180, -70)], -85, true),
        ([(180, 70), (60, 70), (-60, 70), (-180, 70)], 85, true),
        ([(0, -70), (120, -72), (240, -72), (360, -70)], -85, true),
        ([(-180, -70), (-60, -73), (60, -73), (180, -70), (180, -60), (-180, -60)], -85, false),
    ] as [([(Double, Double)], Double, Bool)])
func aCoastRoundAPoleHoldsItButABandDoesNot(corners: [(Double, Double)], latitude: Double, isInside: Bool) throws {
    let region = try #require(imported(Polygon(rings: [ring(corners)])).regions.first?.region)
    let depth = try Boundary(region.shape).depth(at: Coordinate(latitude: latitude, longitude: 10), limit: 1)
    #expect((depth > 0) == isInside)
}

@Test(arguments: [(40, true), (1000, false)])
func aRepairHasALimit(corners: Int, isRepaired: Bool) {
    var chance = Seeded(1)
    let tangle = ring(
        (0..<corners).map { _ in (.random(in: 0...1, using: &chance), .random(in: 0...1, using: &chance)) })
    let importer = imported(Polygon(rings: [tangle]))
    #expect(importer.notes.map(\.kind) == [isRepaired ? .repaired : .skipped])
    #expect((importer.notes.first?.reason.firstRange(of: "limit") == nil) == isRepaired)
}

@Test(
    arguments: [
        ([[(0, 0), (0, 9), (9, 9), (9, 0)], [(2, 2), (4, 2), (4, 4)]], 1),
        ([[(170, 0), (170, 9), (-170, 9), (-170, 0)], [(175, 2), (-175, 2), (-175, 4)]], 2),
        ([[(170, 0), (190, 0), (190, 9)]], 2), ([[(200, 0), (210, 0), (210, 9)]], 1),
        ([[(10, -70), (130, -72), (-110, -75)]], 1), ([[(-180, 0), (180, 0), (180, 9), (-180, 9)]], 1),
    ] as [([[(Double, Double)]], Int)])
func anExportFollowsRFC7946AndKeepsTheArea(rings: [[(Double, Double)]], count: Int) throws {
    let polygon = Polygon(rings: rings.map(ring))
    let parts = polygon.forGeoJSON
    #expect(parts.count == count)
    for (index, ring) in parts.flatMap({ $0.rings.enumerated() }) {
        let area = zip(ring, ring.dropFirst()).map { $0.longitude * $1.latitude - $1.longitude * $0.latitude }
        #expect((area.reduce(0, +) > 0) == (index == 0))
        #expect(ring.allSatisfy { $0.isValid })
    }
    let (before, after) = (try Boundary(.polygons([polygon])), try Boundary(.polygons(parts)))
    var chance = Seeded(2)
    let corners = Array(polygon.rings.joined())
    for _ in 0..<2000 {
        let near = corners[Int.random(in: corners.indices, using: &chance)]
        let point = Coordinate(
            latitude: near.latitude + .random(in: -9...9, using: &chance),
            longitude: (near.longitude + .random(in: -20...20, using: &chance)).signedDegrees)
        #expect(abs(before.depth(at: point, limit: 1) - after.depth(at: point, limit: 1)) < 1e-3)
        #expect(polygon.covers(point) == (before.depth(at: point, limit: 1) > 0))
    }
}
