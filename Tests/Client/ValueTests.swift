import FoundationEssentials
import LocationClient
import Testing

private let geodesics = URL(filePath: #filePath).appending(path: "../../../../shared/geodesics/geodtest.dat")
    .standardized

@Test(.enabled(if: FileManager.default.fileExists(atPath: geodesics.path), "Karney's test set is absent"))
func distancesAreWithinAMillimetreOfKarneys() throws {
    let rows = try String(contentsOf: geodesics, encoding: .utf8).split(separator: "\n")
    #expect(rows.count == 100)
    for row in rows.map({ $0.split(separator: " ").compactMap { Double($0) } }) {
        let way = Geodesic(
            from: Coordinate(latitude: row[0], longitude: row[1]), to: Coordinate(latitude: row[3], longitude: row[4]))
        #expect(abs(way.distance - row[6]) < 0.001, "\(row)")
        // What the error of the bearing moves the end by, away from the antipodes.
        let turn = ((way.bearing ?? .nan) - row[2]).remainder(dividingBy: 360) * .pi / 180
        #expect(row[7] > 179 || abs(turn * row[8]) < 0.001, "\(row)")
    }
}

@Test(
    arguments: [
        ([0, 0, 0, 1], 111_319.491, 90), ([0, 179.5, 0, -179.5], 111_319.491, 90),
        ([0, 0, -90, 0], 10_001_965.729, 180),
        ([90, 0, -90, 0], 20_003_931.459, nil), ([0, 0, 0, 180], 20_003_931.459, nil), ([5, 5, 5, 5], 0, 0),
    ] as [([Double], Double, Double?)])
func distanceAndBearingNeedNoDaemon(ends: [Double], metres: Double, bearing: Double?) {
    let (start, end) = (
        Coordinate(latitude: ends[0], longitude: ends[1]), Coordinate(latitude: ends[2], longitude: ends[3])
    )
    #expect(abs(start.distance(to: end) - metres) < 0.001)
    #expect(bearing.map { abs(start.bearing(to: end) - $0) < 1e-9 } ?? true)
}

private let dateline = Region(
    identifier: "strait",
    polygons: [
        Polygon(
            rings: [[(179, 0), (-179, 0), (-179, 4), (179, 4)], [(179.5, 1), (-179.5, 1), (-179.5, 2), (179.5, 2)]].map
            {
                (corners: [(Double, Double)]) in
                (corners + corners.prefix(1)).map { Coordinate(latitude: $1, longitude: $0) }
            })
    ])

@Test(arguments: [
    (3, 180, true), (3, -179.5, true), (1.5, 180, false), (0, 179, true), (3, 0, false), (4.1, 180, false),
])
func aPolygonHoldsItsInsideAndItsEdge(latitude: Double, longitude: Double, isInside: Bool) {
    #expect(dateline.contains(Coordinate(latitude: latitude, longitude: longitude)) == isInside)
}

@Test(arguments: [(111_319.492, true), (111_319.490, false)])
func aCircleHoldsWhatIsWithinItsRadius(radius: Double, isInside: Bool) {
    let circle = Region(identifier: "a", center: Coordinate(latitude: 0, longitude: 0), radius: radius)
    #expect(circle.contains(Coordinate(latitude: 0, longitude: 1)) == isInside)
}

@Test func valuesSurviveJSON() throws {
    func check<Value: Codable & Hashable>(_ value: Value) throws {
        let back = try JSONDecoder().decode(Value.self, from: JSONEncoder().encode(value))
        #expect(Set([value, back]).count == 1)
    }
    let here = Coordinate(latitude: 1, longitude: 2)
    var circle = Region(identifier: "a", center: here, radius: 5)
    (circle.margin, circle.confirmTime, circle.dwellTime, circle.requiredAccuracy) = (1, 2, 3, 4)
    (circle.blindTime, circle.snoozeTime, circle.alarm, circle.notifyOnExit) = (5, 6, .inside, false)
    try check([circle, dateline, Region(identifier: "", polygons: [Polygon(rings: [[here]])])])
    try check(MonitoredRegion(region: circle, state: .inside))
    try check(Visit(event: .arrival, coordinate: here, arrivalDate: .now))
    try check(Placemark(name: "Quay", coordinate: here))
    let ride = Route.Ride(line: "66", from: "A", to: "B", departure: .now, arrival: nil)
    let step = Route.Step(instruction: "Ride", distance: 1, expectedTravelTime: 2, coordinate: here, transit: ride)
    try check(Route(distance: 1, expectedTravelTime: 2, coordinates: [here], steps: [step]))
    #expect(throws: DecodingError.self) { try JSONDecoder().decode(Region.self, from: Data("{}".utf8)) }
}

@Test func timesAreDatesAndDurations() {
    let time = Timestamp(Date(timeIntervalSince1970: 1.2346))
    #expect(time.description == "1970-01-01T00:00:01.235Z")
    #expect(Timestamp(time.date) == time)
    #expect(time.duration(to: time.advanced(by: .seconds(-90))) == .seconds(-90))
}

@Test(arguments: [(0, Double.nan), (.nan, 179.5), (-122.4, 37.8), (1, .infinity)])
func aPointThatIsNotOnTheEarthHasNoPlausibleAnswer(latitude: Double, longitude: Double) {
    let (point, origin) = (Coordinate(latitude: latitude, longitude: longitude), Coordinate(latitude: 0, longitude: 0))
    #expect(origin.distance(to: point).isNaN && point.bearing(to: origin).isNaN)
    #expect(!dateline.contains(point) && !Region(identifier: "a", center: origin, radius: 2e7).contains(point))
}
