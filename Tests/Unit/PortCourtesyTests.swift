import LocationSupport
import Positioning
import Testing

/// Each step is a second, the state of gpsd (`-` absent, `0` without a device, `1` with one), and the number of the
/// plugging if a receiver is there. The result has `o` where the port may be opened.
@Test(arguments: [
    ("0-1", "o"), ("001 401 501", "..o"), ("00 301 701 801", "...o"), ("001 111 911", "..."),
    ("0-1 101", "oo"), ("001 501 602 902", ".o.."), ("011 1-1 5-1 6-1", "...o"),
])
func gpsdGetsTheFirstChanceAtAPort(steps: String, expected: String) {
    var courtesy = PortCourtesy()
    let result = steps.split(separator: " ").map { text in
        let step = Array(text)
        let ports = step.dropFirst(2).compactMap(\.wholeNumberValue).map {
            PortCourtesy.Port(path: "a", plugged: UInt64($0))
        }
        let gpsd: PortCourtesy.GPSD = step[1] == "-" ? .absent : step[1] == "0" ? .withoutDevice : .withDevice
        let now = Uptime(seconds: Double(step[0].wholeNumberValue ?? 0))
        return courtesy.review(ports, gpsd: gpsd, now: now).free.isEmpty ? "." : "o"
    }
    #expect(result.joined() == expected)
}
