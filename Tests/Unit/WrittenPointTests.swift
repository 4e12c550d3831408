import Geodesy
import LocationModel
import Testing

private let buoy = Coordinate(latitude: 43.65, longitude: 7.5)

/// The second is how many metres the form's own precision allows.
@Test(
    arguments: [
        ("43°39.0'N 7°30.0'E", 0), ("(43.65, 7.5)", 0), ("[43.65,7.5]", 0), (#""43.65 7.5""#, 0),
        (#"{"lng": 7.5, "lat": 43.65}"#, 0), ("Latitude: 43.65, Longitude: 7.5", 0), ("GEO:43.65,7.5,12;u=30", 0),
        ("geo:0,0?q=43.65,7.5(Buoy)", 0), ("geo:43.65,7.5?z=11", 0), ("8FM9MG22+22", 10), ("8fm9mg22+222", 3),
        ("https://plus.codes/8FM9MG22+22", 10), ("32T 379034 4834093", 1), ("UTM 32 north 379034, 4834093", 1),
        ("32N 4834093mN 379034mE", 1), ("32TLP7903434093", 2), ("32T LP 790 340", 100),
        ("https://www.google.com/maps/place/A/@43.7,7.1,12z/data=!3d1!4d2!8m2!3d43.65!4d7.5!16z", 0),
        ("https://www.google.com/maps/place/43%C2%B039'00.0%22N+7%C2%B030'00.0%22E/@43.6,7.4,17z", 0),
        ("https://www.google.com/maps/@43.65,7.5,15z", 0), ("maps.google.com/?q=43.65%2C7.5&ll=1.5,2.5", 0),
        ("https://www.google.com/maps/dir/?api=1&origin=1.5,2.5&destination=43.65,7.5", 0),
        ("https://www.openstreetmap.org/?mlat=43.65&mlon=7.5#map=12/43.1/7.1", 0),
        ("https://www.openstreetmap.org/#map=12/43.65/7.5&layers=C", 0), ("http://127.0.0.1:80/#17/43.65/7.5", 0),
        ("https://maps.apple.com/?ll=43.65,7.5&q=Buoy", 0), ("https://www.bing.com/maps?cp=43.65~7.5&lvl=11", 0),
        ("https://yandex.com/maps/?ll=7.5%2C43.65&z=10", 0), ("https://www.arcgis.com/a?center=7.5,43.65", 0),
        ("https://ya.ru/maps/?ll=7.1%2C43.1&whatshere%5Bpoint%5D=7.5%2C43.65", 0),
        ("https://www.bing.com/maps?cp=43.1~7.1&sp=point.43.65_7.5_Depot", 0),
        ("https://a.example/?lng=7.5&lat=43.65", 0),
    ] as [(String, Double)])
func everyFormOfAPointIsThatPoint(text: String, metres: Double) throws {
    let point = try #require(WrittenPoint(text).coordinate)
    #expect(point.distance(to: buoy) <= metres + 1e-6)
}

@Test(arguments: [
    ("91.0N 5.0E", "latitude 91.0"), ("43.65 N 7.5 O", "give LAT,LON"),
    ("https://a.example/?center=7.5,43.65", "no one point"), ("33°61'S 151°12'E", "give LAT,LON"),
    ("nan,nan", "give LAT,LON"),
    ("geo:43.65,7.5;crs=moon", "wgs84"), ("geo:0,0?q=Main+Street", "by itself"), ("8FM9MG22+2", "cut short"),
    ("XFM9MG22+22", "cut short"), ("18S 323000 4306000", "18 north or 18 south"), ("32C 379034 4834093", "no such"),
    ("32T LP 790 34", "no such"), ("https://maps.app.goo.gl/abc", "no one point"),
    ("https://www.google.com/maps/dir/A/B/@43.65,7.5,9z", "no one point"),
    ("https://uri.amap.com/marker?q=116.4,39.9", "no one point"), ("https://example.org/5/10/12", "no one point"),
])
func whatIsMeantAsAPointButIsNoneSaysWhy(text: String, cure: String) {
    guard case .unreadable(let said) = WrittenPoint(text) else {
        Issue.record("it is \(WrittenPoint(text))")
        return
    }
    #expect(said.firstRange(of: cure) != nil, "\(said)")
}

@Test(arguments: ["Nice", "10115", "114 55", "12 Elm 3456", "1 Infinite Loop", "C++", "5 Main 90210", "Mons (Bergen)"])
func namesAndPostcodesAreWords(text: String) { #expect(WrittenPoint(text) == .words) }

@Test(
    arguments: [
        ("MG22+22 Nice", 43.7, 7.27, 43.65, 7.5), ("MG22+22", 44.1, 6.9, 43.65, 6.5),
        ("M9MG22+22", 50, 0, 43.65, 7.5), ("2222+22", -16.9, 179.9, -17, -180), ("2222+22", 89.9, 0, 89, 0),
    ] as [(String, Double, Double, Double, Double)])
func aShortPlusCodeIsTheNearestThatFits(text: String, north: Double, east: Double, latitude: Double, longitude: Double)
{
    guard case .shortPlusCode(let code, _) = WrittenPoint(text) else {
        Issue.record("it is \(WrittenPoint(text))")
        return
    }
    let found = code.point(near: Coordinate(latitude: north, longitude: east))
    #expect(found.distance(to: Coordinate(latitude: latitude, longitude: longitude)) < 10)
}

@Test func theSouthAndItsBandAreOnePlace() throws {
    let points = ["56S 334900 6252300", "56H 334900 6252300", "56 south 334900 6252300"].map {
        WrittenPoint($0).coordinate
    }
    #expect(Set(points).count == 1)
    #expect(try #require(points[0]).distance(to: Coordinate(latitude: -33.8568, longitude: 151.2153)) < 20)
}
