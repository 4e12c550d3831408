import LocationModel
import LocationProtocol
import LocationSupport
import Positioning
import Testing
import UBX

@testable import Bridging

@Suite struct GPSDRequestTests {
    private static let requests: [(String, [GPSDRequestReader.Request], String)] = [
        (#"?WATCH={"enable":true,"json":true};"# + "\n", [.watch], "json"),
        (#"?WATCH={"enable":true,"json":true}"# + "\r\n?POLL;", [.watch, .poll], "json"),
        (#"?WATCH={"class":"WATCH", "nmea":true}"#, [.watch], "nmea"),
        (#"?WATCH={"raw":2,"device":"a;}\"{"}?WATCH;"#, [.watch, .watch], "nmea"),
        (#"?WATCH={"json":true}?WATCH={"nmea":true}"#, [.watch, .watch], "jsonnmea"),
        (#"?WATCH={"json":true}?WATCH={"enable":false}"#, [.watch, .watch], ""),
        (#"?WATCH={"json":true"#, [], ""),
        (" ;;?VERSION;?DEVICES\n?DEVICE={}", [.version, .devices, .device], ""),
        (String(repeating: "{", count: 1025) + ";?POLL;", [.tooLong], ""),
    ]

    @Test(arguments: requests) func whatClientsSend(text: String, expected: [GPSDRequestReader.Request], wanted: String)
    {
        var reader = GPSDRequestReader()
        #expect(text.utf8.compactMap { reader.consume($0) } == expected)
        #expect((reader.policy.wantsJSON ? "json" : "") + (reader.policy.wantsSentences ? "nmea" : "") == wanted)
    }
}

@Suite struct NMEAWriterTests {
    private static let positions: [(Double, Double, String)] = [
        (0, 0, "0000.000000,N,00000.000000,E"), (-0.5, -180, "0030.000000,S,18000.000000,W"),
        (47.999_999_999_9, 8.999_999_999_9, "4800.000000,N,00900.000000,E"),
        (5.05, -5.05, "0503.000000,N,00503.000000,W"),
    ]

    @Test(arguments: positions) func minutesNeverReadSixty(latitude: Double, longitude: Double, expected: String) {
        let fix = Location(
            timestamp: Timestamp(milliseconds: 86_399_999),
            coordinate: Coordinate(latitude: latitude, longitude: longitude))
        #expect(String(decoding: NMEAWriter.gga(fix), as: UTF8.self).hasPrefix("$GPGGA,235959.999,\(expected),1,"))
    }

    @Test(arguments: 0..<200) func whatIsWrittenReadsBackAndFitsTheStandardsLength(seed: Int) throws {
        var dice = Seeded(seed)
        let place = Coordinate(
            latitude: .random(in: -90...90, using: &dice), longitude: .random(in: -180...180, using: &dice))
        var fix = Location(
            timestamp: Timestamp(milliseconds: 1_773_482_400_000 + .random(in: 0...86_400_000, using: &dice)),
            coordinate: place)
        let qualities: [Location.Quality] = [.standard, .differential, .rtkFloat, .rtkFixed, .deadReckoning]
        (fix.quality, fix.satellites, fix.horizontalAccuracy) = (qualities[seed % 5], 24, 3)
        (fix.speed, fix.course) = (
            .random(in: 0...300, using: &dice), seed == 0 ? 359.99 : .random(in: 0..<360, using: &dice)
        )
        fix.altitude = .random(in: -400...9000, using: &dice)
        (fix.ellipsoidalAltitude, fix.correctionAge) = (fix.altitude.map { $0 - 35 }, seed % 2 == 0 ? 12 : nil)
        fix.dilution = Location.Dilution(horizontal: 0.8)
        let bytes = NMEAWriter.epoch(fix, sky: [], variation: -12.5)
        #expect(bytes.split(separator: 0x0A).allSatisfy { $0.count < 82 })

        var (decoder, reports) = (MixedDecoder(isLive: false), [ReceiverReport]())
        let now = Now(uptime: Uptime(seconds: 1), wall: fix.timestamp)
        _ = bytes.withUnsafeBufferPointer { decoder.consume($0, now: now, to: &reports) }
        _ = decoder.pause(isFinal: true, now: now, to: &reports)
        let read = try #require(
            reports.lazy.compactMap { (report: ReceiverReport) -> Location? in
                if case .fix(let read) = report { read } else { nil }
            }.first)
        #expect(abs(read.latitude - fix.latitude) < 1e-6 && abs(read.longitude - fix.longitude) < 1e-6)
        #expect(read.timestamp == fix.timestamp && read.quality == fix.quality)
        let speedError: Double = (read.speed ?? .nan) - (fix.speed ?? 0)
        let courseError: Double = (read.course ?? .nan) - (fix.course ?? 0)
        #expect(abs(speedError) < 0.01)
        #expect(abs(courseError.signedDegrees) < 0.06)
    }
}

@Suite struct EpochScannerTests {
    @Test(arguments: 0..<200) func itReadsWhatTheDecoderReads(seed: Int) throws {
        var dice = Seeded(seed)
        func perhaps(_ range: ClosedRange<Double>) -> Double? { dice.uniform(0...1) < 0.7 ? dice.uniform(range) : nil }
        let place = Coordinate(latitude: dice.uniform(-90...90), longitude: dice.uniform(-180...180))
        var fix = Location(timestamp: Timestamp(milliseconds: Int64(dice.uniform(0...4e12))), coordinate: place)
        (fix.horizontalAccuracy, fix.verticalAccuracy, fix.correctionAge) = (
            perhaps(0...99), perhaps(0...99), perhaps(0...9)
        )
        (fix.altitude, fix.ellipsoidalAltitude, fix.satellites) = (perhaps(-99...9999), perhaps(-99...9999), seed)
        (fix.speed, fix.speedAccuracy, fix.course, fix.courseAccuracy) = (
            perhaps(0...99), perhaps(0...9), perhaps(0...359), perhaps(0...9)
        )
        fix.dilution = Location.Dilution(horizontal: perhaps(0...9), vertical: perhaps(0...9), position: perhaps(0...9))
        (fix.quality, fix.source) = (.rtkFloat, "serial:/dev/é")
        let line = Array(Event.location(fix).line.dropLast())
        guard case .location(let read)? = EpochScanner.message(in: line) else { throw Failure("it gave up") }
        let decoded = try decodeJSON(Location.self, from: line)
        #expect(read == decoded)

        let sky = (0..<seed % 4).map { (id: Int) -> Satellite in
            Satellite(
                system: .galileo, id: id, elevation: perhaps(-5...90), azimuth: perhaps(0...359), snr: perhaps(0...50),
                used: id == 1)
        }
        let skyLine = Array(Event.satellites(sky).line.dropLast())
        guard case .satellites(let seen)? = EpochScanner.message(in: skyLine) else { throw Failure("it gave up") }
        struct Sky: Decodable { let satellites: [Satellite] }
        let decodedSky = try decodeJSON(Sky.self, from: skyLine)
        #expect(seen == decodedSky.satellites)
        #expect(EpochScanner.message(in: Array(line.prefix(seed))) == nil || seed >= line.count)
    }

    @Test(arguments: [#""room":3"#, #""source":"a\"b""#, #""speed":1e-3"#, #""cached":true"#, #" "speed": 1"#])
    func whatItGivesUpOnIsStillRead(member: String) throws {
        let line = Array(
            #"{"type":"location","timestamp":"2026-03-14T10:00:00.000Z","latitude":1,"longitude":2,\#(member)}"#.utf8)
        #expect(EpochScanner.message(in: line) == nil)
        guard case .location(let read)? = DaemonMessage(line) else { throw Failure("it was not read") }
        #expect(read.longitude == 2)
    }
}
