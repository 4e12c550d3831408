import Delivery
import LocationModel
import LocationSupport
import Testing

/// A letter for each need: `k`ept on, `w`atched regions, region `s`ubscribers, other `l`isteners. `x` is switched off.
private func demand(_ letters: String) -> Demand {
    var demand = Demand()
    (demand.isEnabled, demand.keepsSourcesOn) = (!letters.contains("x"), letters.contains("k"))
    (demand.hasWatchedRegions, demand.hasRegionSubscribers) = (letters.contains("w"), letters.contains("s"))
    demand.hasOtherListeners = letters.contains("l")
    return demand
}

@Test(arguments: [
    ("", false, false), ("k", true, false), ("l", true, false), ("w", true, true), ("s", true, true),
    ("xkwsl", false, false),
])
func whatNeedsTheSources(letters: String, needsSources: Bool, watchesRegions: Bool) {
    #expect((demand(letters).needsSources, demand(letters).watchesRegions) == (needsSources, watchesRegions))
}

@Test(
    arguments: [
        ([(0, "")], false), ([(0, "l"), (5, ""), (14.9, "")], true), ([(0, "l"), (5, ""), (15, "")], false),
        ([(0, "l"), (5, ""), (9, "l"), (10, ""), (19, "")], true), ([(0, "l"), (1, "lx")], false),
        ([(0, "l"), (5, ""), (9, "poll"), (15, "")], true), ([(0, "poll")], false),
    ] as [([(Double, String)], Bool)])
func sourcesLingerForTenSecondsUnlessSwitchedOff(steps: [(Double, String)], isRunning: Bool) {
    var schedule = SourceSchedule()
    for (seconds, letters) in steps {
        if letters == "poll" { schedule.noteUse() }
        schedule.update(demand(letters == "poll" ? "" : letters), lingerSeconds: 10, now: Uptime(seconds: seconds))
    }
    #expect(schedule.isRunning == isRunning)
}

@Suite struct PendingRequestTests {
    /// The request wants 10 m within 30 s.
    @Test(
        arguments: [
            (10, [], "10.0"), (11, [], "accuracyNotReached 11.0"), (nil, [50, 10, 3], "10.0"),
            (nil, [50, 20, 40], "accuracyNotReached 20.0"), (15, [20], "accuracyNotReached 15.0"),
            (nil, [], "locationUnknown"),
        ] as [(Double?, [Double], String)])
    func aRequestGetsOneAnswer(recent: Double?, offered: [Double], expected: String) throws {
        var requests = PendingRequests<Void>()
        let found = try requests.add(
            (), user: 1, recent: recent.map { fix(at: 0, accuracy: $0).location }, desiredAccuracy: 10,
            from: Uptime(seconds: 0), until: Uptime(seconds: 30))
        var answers = offered.flatMap { requests.offer(fix(at: 1, accuracy: $0).location) }
        #expect(requests.expire(now: Uptime(seconds: 29.9), problem: nil).isEmpty)
        answers += requests.expire(now: Uptime(seconds: 30), problem: nil)
        let told = ((found.map { [.success($0)] } ?? []) + answers.map(\.result)).map { result in
            switch result {
            case .success(let location): "\(location.assumedAccuracy)"
            case .failure(let error): "\(error.code)" + (error.location.map { " \($0.assumedAccuracy)" } ?? "")
            }
        }
        #expect(told == [expected])
        #expect(requests.deadline == nil)
    }

    @Test func eachUserMayHave1024Waiting() {
        var requests = PendingRequests<Int>()
        func add(_ number: Int, user: UInt32) -> Bool {
            let end = Uptime(seconds: Double(number))
            do {
                _ = try requests.add(number, user: user, recent: nil, desiredAccuracy: nil, from: end, until: end)
            } catch {
                return false
            }
            return true
        }
        #expect((1...1030).count { add($0, user: 1) } == 1024)
        #expect(add(2000, user: 2))
        #expect(requests.cancel(with: LocationError(.denied, "")) { $0 < 3 }.map(\.asker) == [1, 2])
        #expect(requests.deadline?.seconds == 3)
        #expect((1...5).count { add($0, user: 1) } == 2)
    }
}
