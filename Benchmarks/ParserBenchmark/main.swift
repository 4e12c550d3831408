import Glibc
import LocationModel
import LocationSupport
import Positioning
import UBX

// Decodes the NMEA or UBX on standard input as the daemon does, and prints how many fixes and skies it held.

func decodeInput(readsSatellites: Bool) -> (fixes: Int, skies: Int) {
    var decoder = MixedDecoder(isLive: false)
    decoder.readsSatellites = readsSatellites
    let now = Now(uptime: Uptime(seconds: 0), wall: Timestamp(milliseconds: Int64(time(nil)) * 1000))
    var buffer = [UInt8](repeating: 0, count: 65_536)
    var reports: [ReceiverReport] = []
    var (fixes, skies) = (0, 0)
    while true {
        let count = read(STDIN_FILENO, &buffer, 65_536)
        if count > 0 {
            _ = buffer[..<count].withUnsafeBufferPointer { decoder.consume($0, now: now, to: &reports) }
        } else {
            decoder.pause(isFinal: true, now: now, to: &reports)
        }
        for report in reports {
            if case .fix = report { fixes += 1 }
            if case .satellites = report { skies += 1 }
        }
        reports.removeAll(keepingCapacity: true)
        if count <= 0 { return (fixes, skies) }
    }
}

let (fixes, skies) = decodeInput(readsSatellites: CommandLine.arguments.contains("--satellites"))
print(fixes, skies)
