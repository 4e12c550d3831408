import LocationModel
import Testing

@testable import Monitoring

/// Plays steps such as "out", "ack" or "+300" to one alarm, and gives its events.
private struct Night {
    var alarm = RegionAlarm()
    var (time, radius) = (0.0, 40.0)
    var blindness: RegionAlarm.Blindness?
    var events: [String] = []

    init() { watch() }

    mutating func play(_ step: some StringProtocol) {
        switch step {
        case "in": alarm.state = .inside
        case "out": alarm.state = .outside
        case "degraded": alarm.degradation = "poor"
        case "restored": alarm.degradation = nil
        case "blind": blindness = ("stuck", blindness?.since ?? time)
        case "resumed": blindness = nil
        case "ack": note(alarm.acknowledge(time: time, wall: noon))
        case "reshape":
            radius += 1
            watch()
        case "restart":
            alarm = RegionAlarm(standing: alarm.standing)
            watch()
        default:
            // Only the deadline wakes it, as in the daemon.
            let end = time + (Double(step) ?? .nan)
            while case let due = alarm.deadline(blindness: blindness, after: time), due <= end {
                time = due
                note(alarm.review(blindness: blindness, time: time, wall: noon))
            }
            time = end
            return
        }
        note(alarm.review(blindness: blindness, time: time, wall: noon))
    }

    private mutating func watch() {
        var region = Region(identifier: "anchor", center: home, radius: radius)
        region.alarm = .outside
        alarm.state = .unknown
        note(alarm.watch(region, time: time, wall: noon))
    }

    private mutating func note(_ event: AlarmEvent?) {
        if let event { events.append(event.event == .raised ? event.cause.rawValue : event.event.rawValue) }
    }
}

@Test(
    arguments: [
        ("in +9999", ""), ("out", "outside"), ("in out in out +9999", "outside"),
        ("in out in ack", "outside acknowledged cleared"), ("in out ack ack +299", "outside acknowledged"),
        ("in out ack +200 ack +100", "outside acknowledged outside"),
        ("in out ack in out", "outside acknowledged cleared outside"), ("in ack", ""),
        ("in degraded restored", "blind"), ("in degraded out", "blind outside"),
        ("in degraded ack out", "blind acknowledged outside"), ("in out in degraded", "outside"),
        ("in degraded ack +300", "blind acknowledged blind"), ("in blind +29 resumed +99", ""),
        ("in blind +30", "blind"), ("+39", ""), ("+40", "blind"), ("in out reshape in", "outside"),
        ("in out ack reshape out", "outside acknowledged cleared outside"),
        ("out ack restart +5 out +290", "outside acknowledged"),
        ("out ack restart +5 out +295", "outside acknowledged outside"),
    ] as [(String, String)])
func theRuleOfAnAlarm(steps: String, expected: String) {
    var night = Night()
    for step in steps.split(separator: " ") { night.play(step) }
    #expect(night.events.joined(separator: " ") == expected)
}

@Test(arguments: 1...200)
func aCauseThatLastsIsNeverSilentForLongerThanTheSnooze(seed: Int) {
    var (random, night) = (Seeded(seed), Night())
    let steps = "in out degraded restored blind resumed ack ack reshape restart +1 +29 +200".split(separator: " ")
    for _ in 0..<60 {
        let wasRaised = night.alarm.standing?.state == .raised
        let step = steps[Int.random(in: steps.indices, using: &random)]
        night.play(step)
        #expect(!wasRaised || step == "ack" || night.alarm.standing?.state == .raised)
        var later = night
        later.play("+300")
        let hasCause = night.alarm.state != .inside || night.alarm.degradation != nil || night.blindness != nil
        #expect(!hasCause || later.alarm.standing?.state == .raised)
    }
}
