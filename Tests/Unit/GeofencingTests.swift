import Geodesy
import Glibc
import LocationModel
import Testing

@testable import Geofencing

private func polygon(_ rings: [(Double, Double)]...) -> Polygon {
    Polygon(rings: rings.map { ($0 + $0.prefix(1)).map { Coordinate(latitude: $1, longitude: $0) } })
}

@Test(
    arguments: [
        ([polygon([(179, -1), (-179, -1), (-179, 1), (179, 1)])], (180.0, 0.0), (0.0, 0.0)),
        ([polygon([(179, -1), (181, -1), (181, 1), (179, 1)])], (-179.5, 0), (178, 0)),
        (
            [
                polygon([(179, -1), (180, -1), (180, 1), (179, 1)]),
                polygon([(-180, -1), (-179, -1), (-179, 1), (-180, 1)]),
            ], (-180, 0), (0, 0)
        ),
        (
            [
                polygon(
                    [(179, -1), (-179, -1), (-179, 1), (179, 1)],
                    [(-179.8, -0.5), (-179.2, -0.5), (-179.2, 0.5), (-179.8, 0.5)])
            ], (179.5, 0), (-179.5, 0)
        ),
        ([polygon([(0, 80), (120, 80), (-120, 80)])], (0, 90), (0, 79)),
        ([polygon([(0, -80), (-120, -80), (120, -80)])], (0, -85), (60, 85)),
        ([polygon([(-180, -90), (180, -90), (180, -70), (-180, -70)])], (180, -89.9999), (0, -69)),
        ([polygon([(0, 0), (1, 0), (1, 1), (0, 1)]), polygon([(1, 0), (2, 0), (2, 1), (1, 1)])], (1, 0.5), (3, 0.5)),
    ] as [([Polygon], (Double, Double), (Double, Double))])
func cutsAndPolesAreNoBoundary(polygons: [Polygon], inside: (Double, Double), outside: (Double, Double)) throws {
    for shape in [polygons, polygons.map { Polygon(rings: $0.rings.map { $0.reversed() }) }] {
        let boundary = try Boundary(.polygons(shape))
        #expect(boundary.depth(at: Coordinate(latitude: inside.1, longitude: inside.0), limit: 1000) == 1000)
        #expect(boundary.depth(at: Coordinate(latitude: outside.1, longitude: outside.0), limit: 1000) == -1000)
    }
}

@Test(arguments: [0.0, 47, 78, -89])
func aRoundPolygonMeasuresLikeItsCircle(latitude: Double) throws {
    var random = Seeded(6)
    let center = Coordinate(latitude: latitude, longitude: 179.9999)
    let ring = (0...720).map { center.moved(200, toward: Double($0 % 720) / 2) }
    let boundary = try Boundary(.polygons([Polygon(rings: [ring])]))
    for _ in 0..<100 {
        let distance = random.uniform(100...300)
        let depth = boundary.depth(at: center.moved(distance, toward: random.uniform(0...360)), limit: 1000)
        #expect(abs(depth - (200 - distance)) < 0.01 * abs(depth) + 0.01)
    }
}

@Test func aRingThatCrossesItselfIsRefusedUntilRepaired() throws {
    let bowTie = [polygon([(0, 0), (2, 2), (2, 0), (0, 2)])]
    #expect(throws: LocationError.self) { try Boundary(.polygons(bowTie)) }
    let boundary = try Boundary(.polygons(Polygon.repaired(bowTie)))
    #expect([0.2, 1.8].map { boundary.depth(at: Coordinate(latitude: 1, longitude: $0), limit: 9) } == [9, 9])
}

@Test(arguments: [home, Coordinate(latitude: -17, longitude: 180), Coordinate(latitude: 89.99, longitude: 0)])
func theIndexFindsWhatAScanFinds(center: Coordinate) {
    var (random, index, boxes) = (Seeded(7), RegionIndex(), [Int: Box]())
    func anyBox(upTo size: Double) -> Box {
        Box(
            around: center.moved(random.uniform(0...5000), toward: random.uniform(0...360)),
            radius: pow(10, random.uniform(0...size)))
    }
    for slot in 0..<1500 {
        let box = anyBox(upTo: slot % 50 == 0 ? 7.3 : 3)
        boxes[slot] = box
        index.insert(slot, box: box)
        if slot % 3 == 2, let removed = boxes.removeValue(forKey: slot / 2) { index.remove(slot / 2, box: removed) }
    }
    for _ in 0..<100 {
        let query = anyBox(upTo: 3)
        var found: [Int] = []
        index.forEach(touching: query) { found.append($0) }
        #expect(found.sorted() == boxes.filter { $0.value.touches(query) }.keys.sorted())
    }
}
