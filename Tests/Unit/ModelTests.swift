import FoundationEssentials
import Geodesy
import LocationModel
import LocationSupport
import Positioning
import Testing

@Test func timestampsAgreeWithFoundationAndReadBack() {
    var random = Seeded(1)
    for _ in 0..<2000 {
        let seconds = Int64.random(in: -2_000_000_000...8_000_000_000, using: &random)
        let stamp = Timestamp(milliseconds: seconds * 1000 + 7)
        #expect(stamp.description == Date(timeIntervalSince1970: Double(seconds)).ISO8601Format().dropLast() + ".007Z")
        #expect(Timestamp(stamp.description) == stamp)
    }
}

@Test(arguments: [
    ("2026-03-14T12:00:00+02:00", "2026-03-14T10:00:00.000Z"),
    ("2026-03-14 12:00:00.123456", "2026-03-14T12:00:00.123Z"),
    ("2016-12-31T23:59:60.5Z", "2016-12-31T23:59:59.999Z"), ("2024-02-29T00:00:00-0130", "2024-02-29T01:30:00.000Z"),
    ("2026-02-29T00:00:00Z", nil), ("2026-03-14", nil), ("14.03.2026 12:00:00", nil),
])
func timestampSpellings(text: String, expected: String?) { #expect(Timestamp(text)?.description == expected) }

@Test(arguments: [(1.0, 10.0, true), (1, 10.1, false), (5, 15, true), (5, 15.1, false), (1, -1, false)])
func aGapIsOverTenSecondsAndThreePeriods(period: Double, gap: Double, continues: Bool) {
    var cadence = FixCadence()
    for step in 0...4 { cadence.note(noon + Double(step) * period, at: Uptime(seconds: 0)) }
    #expect(cadence.note(noon + (4 * period + gap), at: Uptime(seconds: 0)) == continues)
}

@Test(.enabled(if: Reference.isPresent, "the reference data is absent"))
func declinationMatchesEveryTestValueOfTheModel() throws {
    let rows = try Reference.rows("wmm/WMM2025_TEST_VALUES.txt")
    #expect(rows.count == 100)
    for row in rows {
        let field = MagneticField(
            at: Coordinate(latitude: row[2], longitude: row[3]), height: row[1] * 1000, year: row[0])
        #expect(abs((field.declination - row[4]).signedDegrees) < 0.01)
        #expect(abs(field.dip - row[5]) < 0.01)
        #expect(abs(field.strength * 1000 - row[10]) < 0.01)
    }
}

@Test func declinationNearThePoleIsNOAAs() {
    let field = MagneticField(at: Coordinate(latitude: 89, longitude: -121), height: 28_000, year: 2025)
    #expect(abs(field.declination + 99.77) < 0.01)
}

@Test func aQuarterMeridianHasItsKnownLength() {
    let path = Geodesic(from: Coordinate(latitude: 0, longitude: 5), to: Coordinate(latitude: 90, longitude: 5))
    #expect(abs(path.distance - 10_001_965.729) < 0.001)
    #expect(path.bearing == 0)
}

@Test func shortPathsAgreeWithTheLibrarysDirectSolution() {
    var random = Seeded(8)
    for _ in 0..<5000 {
        let start = Coordinate(latitude: random.uniform(-89...89), longitude: random.uniform(-180...180))
        let (distance, bearing) = (random.uniform(1...1500), random.uniform(0...360))
        let path = Geodesic(from: start, to: start.moved(distance, toward: bearing))
        #expect(abs(path.distance - distance) < 5e-6)
        #expect(abs((path.bearing - bearing).signedDegrees) < 1e-6)
    }
}
