import FoundationEssentials
import LocationModel
import LocationSupport
import Testing

@testable import Places

@Test(arguments: [
    ("US", "5 Main, Town, State 123, Land"), ("DE", "Main 5, 123 Town, Land"), ("FR", "5 Main, 123 Town, Land"),
    ("GB", "5 Main, Town 123, Land"), ("AU", "5 Main, Town State 123, Land"), ("ES", "Main, 5, 123 Town, Land"),
    ("JP", "Land, 123, State, Town, Main 5"), ("HU", "Town, Main 5, 123, Land"),
])
func anAddressFollowsItsCountry(code: String, expected: String) {
    var place = Placemark(at: Coordinate(latitude: 0, longitude: 0), provider: .nominatim, attribution: "")
    (place.subThoroughfare, place.thoroughfare, place.postalCode, place.locality) = ("5", "Main", "123", "Town")
    (place.administrativeArea, place.country, place.isoCountryCode) = ("State", "Land", code)
    #expect(AddressFormat.text(of: place) == expected)
}

@Test(arguments: [
    (#""type":"depart","bearing_after":350"#, "Head north on Main (A1)"),
    (#""type":"turn","modifier":"slight left""#, "Bear left onto Main (A1)"),
    (#""type":"continue","modifier":"uturn""#, "Turn around to stay on Main (A1)"),
    (#""type":"fork","modifier":"slight right""#, "Keep right at the fork onto Main (A1)"),
    (#""type":"off ramp","modifier":"right""#, "Take the exit on the right onto Main (A1)"),
    (#""type":"end of road","modifier":"left""#, "At the end of the road, turn left onto Main (A1)"),
    (#""type":"rotary","exit":2"#, "At the roundabout, take the 2nd exit onto Main (A1)"),
    (#""type":"roundabout","exit":11"#, "At the roundabout, take the 11th exit onto Main (A1)"),
    (#""type":"new name","modifier":"straight""#, "Continue onto Main (A1)"),
    (#""type":"of a later version","modifier":"right""#, "Turn right onto Main (A1)"),
    (#""type":"arrive","modifier":"left""#, "Arrive at the destination, on the left"),
])
func aManoeuvreIsPutIntoWords(maneuver: String, expected: String) throws {
    let json = #"{"distance":1,"duration":1,"name":"Main","ref":"A1","maneuver":{"location":[0,0],\#(maneuver)}}"#
    #expect(try JSONDecoder().decode(OSRMStep.self, from: Data(json.utf8)).instruction == expected)
}

@Test func aLateClientGoesBeforeTheRestOfABatch() {
    var pacer = Pacer<String>(interval: 1)
    for job in ["a1", "a2", "a3"] { pacer.add(job, for: 1) }
    var order = [pacer.next(at: Uptime(seconds: 0))]
    pacer.add("b1", for: 2)
    for time in [0.999, 1, 2, 10, 11] { order.append(pacer.next(at: Uptime(seconds: time))) }
    #expect(order == ["a1", nil, "b1", "a2", "a3", nil])
}

@Test func theCacheForgetsByAgeAndBySize() {
    var cache = AnswerCache<Int, Int>(lifetime: 10, capacity: 100)
    for key in 0..<3 { cache.keep(key, size: 40, for: key, at: Uptime(seconds: Double(key))) }
    let early = (0..<3).map { cache.value(for: $0, at: Uptime(seconds: 10.9)) }
    let late = (0..<3).map { cache.value(for: $0, at: Uptime(seconds: 11)) }
    #expect(early == [nil, 1, 2])
    #expect(late == [nil, nil, 2])
}

@Test(arguments: [
    ("10115 Berlin", ["Berlin"]), ("1 Infinite Loop, Cupertino, CA", ["Cupertino CA", "Cupertino", "CA"]),
    ("Hauptstraße 5 Berlin", ["Hauptstraße Berlin", "Berlin"]), ("1012 AB Amsterdam", ["Amsterdam", "Amsterdam"]),
    ("2 Main St Springfield", ["Springfield"]), ("10 Oxford Street", []), ("5 Rue de Paris", []), ("Paris", []),
    ("43.65, 7.5 Nice", []),
])
func aTownStartsWhereAStreetOrAPostcodeEnds(query: String, towns: [String]) {
    #expect(Set(PartialAddress.readings(of: query).map(\.town)) == Set(towns))
}

@Test(
    arguments: [
        ("sqlwqB{dhqn@sAB", [60.169002, 24.941150, 60.169044, 24.941148]), ("??", [0, 0]), ("", nil), ("?", nil),
        ("sqlwq", nil), ("~~~~~~~~~~~~~~?", nil), ("??é", nil),
    ] as [(String, [Double]?)])
func aPolylineIsReadOrRefused(shape: String, numbers: [Double]?) {
    #expect(ValhallaTrip.corners(of: shape)?.flatMap { [$0.latitude, $0.longitude] } == numbers)
}

/// A square of 10° with a hole, at a hundred steps a degree.
@Test(
    arguments: [
        (1, 171, 0), (1, -179.99, 1113), (5, 175, nil), (4.01, 175, 1106), (-0.01, 175, 1106), (-0.02, 175, nil),
    ] as [(Double, Double, Double?)])
func aTerritoryKnowsItsInsideAndItsDistance(latitude: Double, longitude: Double, metres: Double?) throws {
    let grid = Territory.Grid(low: [170, 0], high: [180, 10], stepsPerDegree: [100, 100])
    let square = try #require(
        Territory(
            on: grid, longitudes: [.max, 0, 1000, 1000, 0, .max, 400, 600, 600, 400],
            latitudes: [0, 0, 0, 1000, 1000, 1, 400, 400, 600, 600]))
    #expect(
        square.distance(from: Coordinate(latitude: latitude, longitude: longitude), within: 2000)?.rounded() == metres)
}
