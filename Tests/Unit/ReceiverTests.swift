import GPSD
import GeoFiles
import LocationModel
import LocationSupport
import Testing

@testable import Positioning

@Test(
    arguments: [
        ("gpsd://boat", .gpsd(HostAndPort(host: "boat", port: 2947), device: nil)),
        ("gpsd://[::1]:3000/dev/ttyS0", .gpsd(HostAndPort(host: "::1", port: 3000), device: "/dev/ttyS0")),
        ("udp://:10110", .udp(HostAndPort(host: "0.0.0.0", port: 10110))),
        ("/dev/x?baud=4800", .serial(path: "/dev/x", baud: 4800)),
        ("replay:a b.gpx?speed=0&loop", .replay(path: "a b.gpx", speed: 0, loops: true)),
        ("FIXED:-1.5, 2", .fixed(Coordinate(latitude: -1.5, longitude: 2))), ("fixed:nan,0", nil), ("tcp://boat", nil),
        ("serial:/dev/x?baud=1", nil), ("replay:a?sped=2", nil), ("ttyS0", nil),
    ] as [(String, SourceAddress.Kind?)])
func sourceAddresses(text: String, expected: SourceAddress.Kind?) {
    #expect((try? SourceAddress(text))?.kind == expected)
}

@Test(arguments: [
    #"{"class":"TPV","mode":3,"lat":1,"lon":2} {"class":"TPV"}"#, #"{"class":"TPV","mode":3,"lat":1,"lon":2"#,
    #"{"class":"DEVICES","devices":[{"path":"#, #"{"class":"TPV","mode":3,"lat":1,"alt":null,"lon":2}"#,
    #"{"class":"ATT","device":"a",,"time":"2026-03-14T12:00:00.000Z""heading":1.1}"#,
])
func linesThatWouldHangOrMisleadLibgpsNeverReachIt(line: String) {
    #expect(GPSDParser().parse(Array(line.utf8)) == nil)
}

@Test func twoReportsOfOneEpochBecomeOneAndTwoReceiversDoNotMix() throws {
    var (session, reports) = (GPSDSession(device: nil), [ReceiverReport]())
    let parser = GPSDParser()
    for second in 0..<8 {
        for (device, latitude, extra) in [("a", 1, ""), ("b", 50, ""), ("a", 1, #","altMSL":7.0,"eph":17.100"#)] {
            let line =
                #"{"class":"TPV","device":"\#(device)","mode":3,"time":"\#(noon + Double(second))","lat":\#(latitude).0,"lon":2.0\#(extra)}"#
            let (message, path) = try #require(parser.parse(Array(line.utf8)))
            session.add(message, from: path, now: at(Double(second)), to: &reports)
        }
    }
    #expect(reports.fixes.map(\.timestamp) == (0..<8).map { noon + Double($0) })
    #expect(reports.fixes.allSatisfy { $0.latitude == 1 && $0.altitude == 7 && abs($0.assumedAccuracy - 3.6) < 1e-6 })
}
