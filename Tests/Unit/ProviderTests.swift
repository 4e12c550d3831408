import Delivery
import LocationModel
import LocationProtocol
import LocationSupport
import Motion
import Positioning
import Testing

/// `r` is a receiver (`R` 220 m away), and other letters are providers. Steps are `a40` for a fix of that accuracy, `-a` for a
/// provider's end, `!a` for its problem, `stop` for closing the receiver, or a time to move to. Reports hold for 100 s.
private struct Sources {
    var receivers = SourceArbiter()
    var providers = ProviderArbiter()
    var fixes: [Fix] = []
    var now = at(0)
    private var outputs: [SourceArbiter.Output] = []

    init(_ list: String, _ steps: String, speed: Double? = nil, watchesRegions: Bool = false) throws {
        providers.distrustsEstimates = watchesRegions
        let addresses = try list.map { try SourceAddress($0 == "r" ? "/r" : "provider:\($0)") }
        providers.configure(addresses)
        receivers.configure(addresses.filter { !$0.isProvider }, now: now.uptime, to: &outputs)
        receivers.setRunning(true, now: now.uptime, to: &outputs)
        for address in addresses { providers.setConnected(true, address.name, now: now.uptime) }
        for step in steps.split(separator: " ") {
            take(step, speed: speed)
            providers.weigh(against: receivers, now: now.uptime, in: &outputs)
            for case .fix(let fix) in outputs { fixes.append(fix) }
            outputs = []
        }
    }

    /// A capital is a fix that continues no path.
    var published: String {
        fixes.map { fix in
            let letter = String(fix.location.source?.suffix(1) ?? "")
            return fix.continuesPath ? letter : letter.uppercased()
        }.joined()
    }

    private mutating func take(_ step: Substring, speed: Double?) {
        if let time = Double(step) {
            while let due = receivers.deadline, due.seconds <= time { receivers.expire(now: due, to: &outputs) }
            now = at(time)
        } else if step == "stop" {
            receivers.setRunning(false, now: now.uptime, to: &outputs)
        } else if step.hasPrefix("-") {
            providers.setConnected(false, "provider:\(step.suffix(1))", now: now.uptime)
        } else if step.hasPrefix("!") {
            providers.note(problem: "dark", from: "provider:\(step.suffix(1))")
        } else {
            var location = fix(at: now.uptime.seconds, accuracy: Double(step.dropFirst())).location
            guard step.lowercased().hasPrefix("r") else {
                return providers.note(location, validFor: 100, from: "provider:\(step.prefix(1))", now: now)
            }
            location.speed = speed
            if step.hasPrefix("R") { location.latitude += 0.002 }
            receivers.note(Link(isOpen: true), of: 0)
            receivers.receive(.fix(location), from: 0, now: now, to: &outputs)
        }
    }
}

@Test(arguments: [
    ("ra", "a50 1 r4 a50 2 r4", "ARr"), ("ar", "a50 1 r4 a50 2 r4", "ARr"), ("ra", "r4 a50 1 a50 3 a50", "RAA"),
    ("ra", "r4 a3 1 r4 a3", "Rr"), ("ra", "r40 a3 1 r40 a3", "RAa"), ("ar", "r4 a5 1 r4 a5", "RAa"),
    ("ar", "r4 a6 1 r4 a6", "Rr"), ("ar", "a7 r4 1 a7 r4 2 a9", "AaR"), ("ra", "r200 a60 1 r200 a60", "RAa"),
    ("ab", "a5 b30 20 b30", "A"), ("ab", "a5 b30 40 b30", "AB"), ("ab", "a500 b10 1 a500", "AB"),
    ("ab", "a5 b30 -a", "AB"), ("ab", "a5 b30 !a 1 b30 a5", "ABbA"), ("ab", "a5 99 b900 101 102 b900", "ABB"),
    ("ar", "a12 r12 1 a12 r12", "ARr"), ("ra", "a50 1 r4 stop 2 a50", "ARA"), ("a", "a5 10 a5 30 a5 95 a5", "AaaA"),
])
func whoseFixesArePublishedAmongProviders(list: String, steps: String, expected: String) throws {
    #expect(try Sources(list, steps).published == expected)
}

@Test func aSlowProviderDoesNotTakeTurnsWithTheReceiver() throws {
    let steps = (0..<100).map { "\($0) r15" + ($0 % 20 == 0 ? " a5" : "") }.joined(separator: " ")
    #expect(try Set(Sources("ra", steps).published.suffix(55)) == ["r"])
}

@Test(arguments: [
    ("ra", "r4 a50", ["", "has a less accurate fix"]), ("ra", "r4 a4", ["", "comes later in the list"]),
    ("ab", "a5 60 b30", ["has an older fix", ""]), ("ra", "r200 a20", ["has a less accurate fix", ""]),
    ("ar", "a12 r12", ["has only an estimate", ""]),
    ("ra", "stop a20", ["is left closed, since a provider is accurate enough", ""]),
])
func whyEachSourceLost(list: String, steps: String, expected: [String]) throws {
    let sources = try Sources(list, steps)
    let statuses = sources.providers.statuses(beside: sources.receivers, now: sources.now.uptime)
    #expect(statuses.map { $0.standing ?? "" } == expected)
    #expect(statuses.map { $0.active == true } == expected.map(\.isEmpty))
}

@Test func aReportThatWasHeldOverAdmitsTheWayGoneSince() throws {
    let last = try Sources("ra", "r4 a10 1 r4 2 r4 5", speed: 20).fixes.last
    #expect(last?.location.horizontalAccuracy == 110)
    #expect(last?.isHeldOver(at: at(5).uptime) == true)
}

@Test(
    arguments: [
        (100, 100, false, nil, false), (100, 101, false, nil, true), (0, 0.1, false, nil, true),
        (100, nil, true, nil, false), (100, nil, false, nil, true), (0, nil, true, nil, true),
        (100, 10, false, 4.9, false), (100, 10, false, 5, true),
    ] as [(Double, Double?, Bool, Double?, Bool)])
func whenTheReceiverIsNeeded(desired: Double, provided: Double?, isAwaiting: Bool, waited: Double?, expected: Bool) {
    var demand = Demand()
    (demand.hasOtherListeners, demand.desiredAccuracy) = (true, desired)
    demand.waitingSince = waited.map { at(10 - $0).uptime }
    func needsReceiver() -> Bool {
        demand.ofReceivers(providedAccuracy: provided, isAwaitingAnswer: isAwaiting, now: at(10).uptime).needsSources
    }
    #expect(needsReceiver() == expected)
    demand.hasWatchedRegions = true
    #expect(needsReceiver())
    #expect(demand.ofProviders == ProviderDemand(wanted: true))
}

/// The fix has the time 100 and arrives at the uptime 100. Times are seconds after noon.
@Test(
    arguments: [
        (100, 160, 160, 60), (-9000, 160, -8940, 60), (100, 20, 5000, 4900), (100, 700, 5000, 4900),
        (-9000, 20, 5000, 4900), (-9000, 20, -8000, nil), (100, 20, 50, nil), (400, 20, 5000, 4600),
    ] as [(Double, Double, Double, Double?)])
func theAgeOfTheLastKnownPlace(wallThen: Double, uptime: Double, wall: Double, expected: Double?) {
    let place = LastKnownPlace(fix(at: 100), now: Now(uptime: at(100).uptime, wall: noon + wallThen))
    #expect(place.age(at: Now(uptime: at(uptime).uptime, wall: noon + wall)) == expected)
}

@Test(arguments: [("r40 a12", "R"), ("a12 r50", "AR"), ("r80 a12", "RA"), ("R80 a12", "R"), ("r40 a3", "RA")])
func whileRegionsAreWatchedAMeasuredFixOverrulesAnEstimate(steps: String, expected: String) throws {
    #expect(try Sources("ar", steps, watchesRegions: true).published == expected)
}
