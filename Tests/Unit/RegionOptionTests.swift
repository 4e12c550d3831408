import FoundationEssentials
import LocationModel
import LocationProtocol
import RegionImport
import Testing

@Test func theConfigurationSpellsRegionOptionsWithHyphens() {
    #expect(
        RegionOption.allCases.map(\.key) == [
            "notify-on-entry", "notify-on-exit", "margin", "confirm-time", "dwell-time", "required-accuracy",
            "blind-time", "alarm", "snooze-time",
        ])
}

/// The model's `Codable` lies below the protocol and cannot use `RegionOption`, so it lists the options itself.
@Test func aRegionsCodableFormHasEveryOption() throws {
    var region = Region(identifier: "a", center: Coordinate(latitude: 1, longitude: 2), radius: 5)
    for option in RegionOption.allCases { region.read(option, flag: { false }, amount: { _ in 7 }, side: { .inside }) }
    let encoded = try JSONEncoder().encode(region)
    #expect(try JSONDecoder().decode(Region.self, from: encoded) == region)
    for option in RegionOption.allCases {
        #expect(String(decoding: encoded, as: UTF8.self).contains("\"\(option.rawValue)\":"))
    }
}

private func options(of region: Region) -> String {
    "\(region.notifyOnEntry) \(region.notifyOnExit) \([region.margin, region.confirmTime, region.dwellTime].map { $0 ?? -1 })"
        + [region.requiredAccuracy, region.blindTime].compactMap { $0.map { " \($0)" } }.joined()
        + (region.alarm.map { " \($0) \(region.snoozeTime ?? -1)" } ?? "")
}

/// Nil is a refusal, and -1 an amount that is not set.
@Test(
    arguments: [
        (#""radius":5"#, "true true [-1.0, -1.0, -1.0]"),
        (#""radius":5,"notifyOnEntry":false,"margin":0"#, "false true [0.0, -1.0, -1.0]"),
        (#""radius":5,"notifyOnExit":false,"confirmTime":2,"dwellTime":1e9"#, "true false [-1.0, 2.0, 1000000000.0]"),
        (#""radius":5,"margin":-0.1"#, nil), (#""radius":5,"dwellTime":1000000001"#, nil),
        (#""radius":5,"notifyOnExit":2"#, nil), (#""radius":5,"requiredAccuracy":0"#, nil),
        (#""radius":5,"requiredAccuracy":0.02,"blindTime":0"#, "true true [-1.0, -1.0, -1.0] 0.02 0.0"),
        (#""radius":5,"alarm":"inside","snoozeTime":60"#, "true true [-1.0, -1.0, -1.0] inside 60.0"),
        (#""radius":5,"alarm":true"#, nil), (#""radius":5,"alarm":"unknown""#, nil),
    ] as [(String, String?)])
func aRequestAndAnImportReadRegionOptionsAlike(members: String, expected: String?) throws {
    let request = #"{"identifier":"a","latitude":1,"longitude":2,\#(members)}"#
    let fields = try JSONDecoder().decode(Fields.self, from: Data(request.utf8))
    #expect((try? Region(fields)).map(options) == expected)

    let file =
        #"{"type":"Feature","properties":{"identifier":"a",\#(members)},"geometry":{"type":"Point","coordinates":[2,1]}}"#
    let importer = RegionImporter(try FeatureFile.features(in: Array(file.utf8)), stem: "file", radius: nil)
    #expect(importer.regions.first.map { options(of: $0.region) } == expected)
}
