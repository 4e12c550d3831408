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
        ("FIXED:-1.5, 2", .fixed(Coordinate(latitude: -1.5, longitude: 2))), ("fixed:nan,0", nil),
        ("fixed:47,25; 8,5", nil), ("fixed:1°30'S 2°E", .fixed(Coordinate(latitude: -1.5, longitude: 2))),
        ("tcp://boat", nil),
        ("serial:/dev/x?baud=1", nil), ("replay:a?sped=2", nil), ("ttyS0", nil),
    ] as [(String, SourceAddress.Kind?)])
func sourceAddresses(text: String, expected: SourceAddress.Kind?) {
    #expect((try? SourceAddress(text))?.kind == expected)
}
